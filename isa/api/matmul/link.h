// How the vector cores of a group ask its cube core for products. Users' files do not include this.
//
// Requests have no format in GM here. They wait in a queue of the group, and signals between the cores order and time
// them.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "isa/api/matmul/engine.h"
#include "isa/api/matmul/session.h"
#include "isa/api/memory/channel.h"

namespace aicsim::isa::cube {

struct Request {
  static constexpr int kNoObject = -1;

  int object = kNoObject;  // Its place in REGIST_MATMUL_OBJ.
  std::vector<Job> jobs;
  bool is_joint = false;  // The other client asks for the same, and the server does it once for both.
  bool is_last = false;

  // A copy into L1, in place of jobs. The server has its own record of the destination's buffer.
  CopyServer::Again copy;
  Operand to, from;
  std::optional<UbBuffer> buffer;

  // Posting fills these in.
  Site site;
  int64_t block = 0;
  int client = 0;
  uint32_t tscm_address = 0;
};

// A core adds to it only while it runs alone.
struct Mailbox {
  static Mailbox& OfGroup(Core& core);

  int64_t group = 0;  // Among those of the chip.
  std::deque<Request> requests;
};

// From a client, when it has posted a request; and to it, when a job is done.
Channel PostedBy(int client, Site site);
Channel ReplyTo(int client, Reply reply, int object, Site site);
// Counts the requests of both clients, so unlike a channel it has one counter.
Sync AnyPosted(Sync::Kind kind, Pipe pipe, uint32_t count, Site site);

// A vector core's end. What lies in UB passes through a mirror of UB in the system workspace.
class Client final : public CopyServer {
 public:
  // With `has_server` false, the cube core runs the same kernel and is only signalled.
  void Open(Site site, bool has_server);
  void Close(Site site);

  // It waits for a reply that is wanted at once.
  void Post(Site site, Request request);
  // Waits for the oldest reply of this kind that is owed. False if none is.
  bool Await(Site site, Reply reply, int object);

  Operand MirrorOf(Call call, const Operand& in_ub) const;
  // Copies bytes of UB to their mirror, for the next request.
  void Stage(Call call, const Operand& in_ub, int64_t bytes);
  // Copies what a job has stored at `from` to the same place past `to`, on MTE2.
  static void Fetch(Call call, const Operand& to, const Operand& from, const Footprint& footprint);

  bool Takes(Call call, const Operand& to, const Operand& from, int64_t source_bytes, Again copy) override;

 private:
  void AwaitReaders(Call call, LocalBytes bytes);

  bool has_server_ = false;
  int64_t mirror_ = 0;
  int64_t owed_[2][MatmulService::kMaxObjects] = {};  // For kOnWait and kOfBlock.
  std::vector<LocalBytes> staged_;
  std::vector<LocalBytes> in_use_;      // What requests may still read, of the mirror and L1.
  const int64_t* last_owed_ = nullptr;  // The count that the last request added to.
  uint32_t tscm_address_ = UINT32_MAX;  // As the server knows it.
};

// What the Matmul objects of one core share.
struct MatmulState {
  static MatmulState& Running(Site site);

  uint64_t objects_begun = 0;
  uint32_t requests_seen = 0;
  std::deque<Request> received;  // And not yet answered.
  Engine engine;
  Client client;
};

// Runs a request that has reached the cube core, from one client or from both.
void Answer(const Recipe& recipe, const Callbacks& callbacks, const Request& request);

}  // namespace aicsim::isa::cube
