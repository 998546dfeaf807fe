#include "isa/api/matmul/link.h"

namespace aicsim::isa::cube {
namespace {

enum Lane : uint32_t { kFromAny, kFromClient, kFirstReply };

Channel LaneOf(uint32_t lane, int client, int object, Site site) {
  const auto block = static_cast<uint32_t>(running->block_index);
  return {Channel::Family::kMatmul, block << 6 | lane << 3 | object << 1 | client, site};
}

}  // namespace

Mailbox& Mailbox::OfGroup(Core& core) {
  std::shared_ptr<void>& mailbox = core.group_memory().requests;
  if (mailbox == nullptr) mailbox = std::make_shared<Mailbox>(Mailbox{core.block_index});
  return *static_cast<Mailbox*>(mailbox.get());
}

Channel PostedBy(int client, Site site) { return LaneOf(kFromClient, client, 0, site); }

Channel ReplyTo(int client, Reply reply, int object, Site site) {
  return LaneOf(kFirstReply + static_cast<uint32_t>(reply), client, reply == Reply::kAtOnce ? 0 : object, site);
}

Sync AnyPosted(Sync::Kind kind, Pipe pipe, uint32_t count, Site site) {
  return {.site = site,
          .kind = kind,
          .pipe = pipe,
          .origin = Sync::Origin::kLibrary,
          .id = LaneOf(kFromAny, 0, 0, site).id(),
          .count = count};
}

MatmulState& MatmulState::Running(Site site) {
  std::shared_ptr<MatmulState>& state = Core::Running(site).tensor_state().matmul;
  if (state == nullptr) state = std::make_shared<MatmulState>();
  return *state;
}

}  // namespace aicsim::isa::cube
