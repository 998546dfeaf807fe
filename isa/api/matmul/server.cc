// REGIST_MATMUL_OBJ, and the server that it runs on a cube core.
#include <algorithm>

#include "isa/api/matmul/link.h"
#include "isa/api/matmul/use.h"
#include "isa/api/memory/system.h"

namespace aicsim::isa {
namespace cube {
namespace {

void CopyForClient(Request& request) {
  const Checks checks({"DataCopy", request.site});
  request.to.local.buffer = request.buffer ? &*request.buffer : nullptr;
  checks.Hand(Pipe::kMte1, Pipe::kMte2);
  Drain(checks.call, Pipe::kMte2);
  request.copy(request.to, request.from);
  checks.Hand(Pipe::kMte2, Pipe::kMte1);
  checks.Hand(Pipe::kMte2, Pipe::kFix);
}

// The requests that have reached the server, each client's in order.
class Inbox {
 public:
  explicit Inbox(Site site) : site_(site), core_(Core::Running(site)), state_(MatmulState::Running(site)) {}

  bool is_open() const { return !has_ended_[0] || (core_.group.vectors > 1 && !has_ended_[1]); }

  // The oldest request that can go ahead. If each client waits for the other, neither is held up.
  Request Next() {
    while (true) {
      const auto first = HeadOf(0);
      const auto second = HeadOf(1);
      const bool has_both = first != requests_.end() && second != requests_.end();
      for (const auto& head : {std::min(first, second), std::max(first, second)}) {
        if (head == requests_.end()) continue;
        const auto other = head == first ? second : first;
        if (head->is_joint && has_both && other->is_joint) {
          Request leader = std::move(*first);
          for (const int client : {0, 1}) requests_.erase(HeadOf(client));
          return leader;
        }
        if (CanGoAlone(*head)) return Take(head);
      }
      if (has_both) return Take(std::min(first, second));
      Receive();
    }
  }

 private:
  // What a client posts after its last request is for a later REGIST_MATMUL_OBJ.
  std::deque<Request>::iterator HeadOf(int client) {
    return has_ended_[client] ? requests_.end() : std::ranges::find(requests_, client, &Request::client);
  }

  bool CanGoAlone(const Request& request) const {
    if (request.is_joint) return has_ended_[1 - request.client];
    return std::ranges::all_of(request.jobs, [&](const Job& job) { return state_.engine.HasRoomFor(job); });
  }

  Request Take(const std::deque<Request>::iterator& place) {
    Request request = std::move(*place);
    requests_.erase(place);
    request.is_joint = false;
    has_ended_[request.client] = request.is_last;
    return request;
  }

  // A client may have gone on to the group's next block.
  void Receive() {
    core_.Emit(AnyPosted(Sync::Kind::kAwait, Pipe::kScalar, ++state_.requests_seen, site_));
    std::deque<Request>& posted = Mailbox::OfGroup(core_).requests;
    const auto request = std::ranges::find(posted, core_.block_index, &Request::block);
    requests_.push_back(std::move(*request));
    posted.erase(request);
  }

  Site site_;
  Core& core_;
  MatmulState& state_;
  std::deque<Request>& requests_ = state_.received;
  bool has_ended_[2] = {};
};

}  // namespace

void Answer(const Recipe& recipe, const Callbacks& callbacks, const Request& request) {
  Engine& engine = MatmulState::Running(request.site).engine;
  const int last = request.is_joint ? running->group.vectors - 1 : request.client;
  for (int client = request.client; client <= last; ++client) PostedBy(client, request.site).Await(Pipe::kScalar, 1);
  for (const Job& job : request.jobs) {
    engine.Run(recipe, callbacks, job);
    for (int client = request.client; client <= last && job.reply != Reply::kNone; ++client)
      ReplyTo(client, job.reply, request.object, request.site).Signal(Pipe::kFix);
  }
}

}  // namespace cube

void MatmulService::KeepWorkspace(const void* workspace) {
  SetSysWorkSpacePtr(static_cast<uint8_t*>(const_cast<void*>(workspace)), site_);
}

void MatmulService::BeMatmulClient() {
  Core& core = Core::Running(site_);
  if (core.group.cubes == 0 || core.group.vectors == 0) return;
  core.tensor_state().flags_of_matmul = 2 * count_;
  using enum MatmulSession::Role;
  const bool is_dual = objects_[0]->recipe_.config().enableMixDualMaster;
  is_client_ = core.kind == CoreKind::kVector;
  is_server_ = !is_client_ && !is_dual;
  for (int i = 0; i < count_; ++i) {
    if (objects_[i]->recipe_.config().enableMixDualMaster != is_dual) {
      cube::FailMatmul({"REGIST_MATMUL_OBJ", site_}, "is given objects that differ in enableMixDualMaster",
                       "set it in all of their configurations, or in none");
    }
    objects_[i]->role_ = is_client_ ? kClient : is_dual ? kSecondMaster : kAlone;
    objects_[i]->object_ = i;
    objects_[i]->sub_block_ = core.sub_block;
  }
  if (is_client_) cube::MatmulState::Running(site_).client.Open(site_, !is_dual);
}

bool MatmulService::Serve() {
  if (!is_server_) return false;
  cube::Engine& engine = cube::MatmulState::Running(site_).engine;
  for (cube::Inbox inbox(site_); inbox.is_open();) {
    cube::Request request = inbox.Next();
    engine.Limit(request.tscm_address);
    const MatmulSession& object = *objects_[std::max(request.object, 0)];
    cube::Answer(object.recipe_, object.callbacks_, request);
    if (request.copy) cube::CopyForClient(request);
    if (request.is_last) engine.Forget(request.client);
  }
  return true;
}

MatmulService::~MatmulService() {
  if (is_client_) cube::MatmulState::Running(site_).client.Close(site_);
}

}  // namespace aicsim::isa
