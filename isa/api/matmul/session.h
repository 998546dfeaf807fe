// The part of the Matmul class that does not depend on its template arguments. Users' files include this.
//
// A session is what the user's calls change. It turns them into jobs for the cube core, which run at once, or in that
// core's server if the session is on a vector core.
#pragma once

#include <cstdint>

#include "isa/api/matmul/problem.h"
#include "isa/api/memory/buffers.h"

namespace aicsim::isa {

namespace cube {
struct Job;
struct Jobs;
struct Output;
enum class Reply : uint8_t;

// Shows the pass that a kernel multiplies on the cube core.
void UseMatmul();
}  // namespace cube

class MatmulSession {
 public:
  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int kc = 0);
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1);
  void SetBatchNum(int32_t a, int32_t b) { batch_.counts[0] = a, batch_.counts[1] = b; }
  void DisableBias() { problem_.bias = {}; }
  void ClearBias() { DisableBias(); }
  void SetQuantScalar(uint64_t word);
  void SetHF32(bool on = false, int32_t mode = 0) { problem_.hf32 = on, problem_.hf32_ties_away = mode != 0; }
  void SetUserDefInfo(uint64_t info) { problem_.user.info = info; }
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_; }
  void WaitIterateAll(AICSIM_SITE) { Wait({"WaitIterateAll", site}); }
  void WaitIterateBatch(AICSIM_SITE) { Wait({"WaitIterateBatch", site}); }
  void WaitGetTensorC(AICSIM_SITE);
  void End(AICSIM_SITE);

 protected:
  // When a client waits for its result: in the call, in a later call that is for that, or not at all.
  enum class Waiting : uint8_t { kInCall, kLater, kNever };
  static constexpr Waiting WaitingOf(bool sync, bool later) {
    return sync ? Waiting::kInCall : later ? Waiting::kLater : Waiting::kNever;
  }

  struct Batch {
    int64_t counts[2] = {};
    int64_t strides[2] = {};  // In elements, if they are not those of the layout.
    bool adds = false;
  };

  MatmulSession(const cube::Recipe& recipe, const cube::Callbacks& callbacks);

  void Begin(const AscendC::tiling::TCubeTiling* given, Site site);
  void SetInput(int input, const cube::Operand& at, bool turned);
  void SetScalarInput(int side, uint64_t bits);
  void SetBiasRow(const cube::Operand& bias, Site site);

  bool Iterate(Call call, bool sync, bool adds, const cube::Operand& sums);
  void Take(Call call, bool sync, const cube::Target& target, const cube::Operand& also = {});
  // Gives the block's address in the workspace.
  const void* TakeInWorkspace(Call call);
  void TakeAll(Call call, Waiting waiting, const cube::Target& target, bool is_fake);

  void TakeBatch(Call call, Waiting waiting, const cube::Target& target, const Batch& batch);
  void MakeBatches(Call call, Waiting waiting, int64_t loops, const Batch& batch);
  // Gives the next batch's address in the workspace, and copies it to `to` if that is set.
  const void* NextBatch(Call call, const cube::Operand& to);

  cube::Problem problem_;
  cube::Operand workspace_;
  Batch batch_;
  bool needs_server_ = false;

 private:
  friend class MatmulService;

  enum class Role : uint8_t { kAlone, kClient, kSecondMaster };
  // An asynchronous Iterate computes all its blocks ahead, into the workspace, or else each when it is asked for.
  enum class Pace : uint8_t { kInStep, kAhead, kOnDemand };

  void Restart();
  bool Check(Call call);
  void Wait(Call call);
  cube::Job JobOf(Call call) const;
  cube::Output OutputOf(Call call, const cube::Target& target) const;
  bool Step(Call call, bool adds, const cube::Operand& sums);
  void RunAhead(Call call);
  cube::Operand AwaitBlock(Call call);
  void Store(Call call, bool sync, const cube::Target& target, bool keeps = false);
  void AddBatch(Call call, const cube::Target& target, const Batch& batch, int64_t loop, cube::Jobs& jobs);
  int64_t BytesToResult(const cube::Output& output, int64_t matrix) const;
  bool PassesThroughGm(const cube::Operand& to) const;
  void AfterFetch(Call call, bool sync);
  void Deliver(Call call, Waiting waiting, cube::Jobs jobs);
  void Submit(Call call, cube::Jobs jobs, bool stages = true);

  cube::Recipe recipe_;
  cube::Callbacks callbacks_;
  int64_t whole_[2] = {}, c_pitch_ = 0;
  uint64_t version_ = 0;
  Role role_ = Role::kAlone;
  int object_ = 0;  // Its place in REGIST_MATMUL_OBJ.
  uint8_t sub_block_ = 0;
  bool is_checked_ = false;

  Pace pace_ = Pace::kInStep;
  int64_t next_ = 0;             // Of the walk.
  int64_t announced_ = 0;        // The block for which an asynchronous Iterate last returned true.
  int64_t workspace_bytes_ = 0;  // Those that have been taken.
  cube::Place place_{};          // Of the last block.
  bool has_block_ = false, is_taken_ = false;
  // Once a kernel has called WaitGetTensorC, it is trusted to call it again.
  bool waits_itself_ = false, is_fetching_ = false, is_receiving_ = false;
  // The batches of IterateNBatch, each of so many matrices.
  struct {
    int64_t count = 0, taken = 0, matrices = 0, pitch = 0;
  } results_;
};

// What REGIST_MATMUL_OBJ makes. On a vector core it tells the server, when it ends, that this core has finished.
class MatmulService {
 public:
  static constexpr int kMaxObjects = 4;

  template <class... Pairs>
  MatmulService(Site site, AscendC::TPipe* pipe, const void* workspace, Pairs&&... pairs) : site_(site) {
    if (workspace != nullptr) KeepWorkspace(workspace);
    Add(pipe, pairs...);
  }
  ~MatmulService();

  void BeMatmulClient();
  // True on a cube core once it has served its vector cores to their end.
  bool Serve();

 private:
  void KeepWorkspace(const void* workspace);
  void Add(AscendC::TPipe*) {}
  template <class Object>
  void Add(AscendC::TPipe* pipe, Object& object) {
    Add(pipe, object, static_cast<const AscendC::tiling::TCubeTiling*>(nullptr));
  }
  template <class Object, class... Rest>
  void Add(AscendC::TPipe* pipe, Object& object, const AscendC::tiling::TCubeTiling* tiling, Rest&... rest) {
    static_assert(sizeof...(rest) < 2 * kMaxObjects - 1, "REGIST_MATMUL_OBJ takes at most four objects");
    object.Init(tiling, pipe, site_);
    objects_[count_++] = &object;
    Add(pipe, rest...);
  }

  Site site_;
  MatmulSession* objects_[kMaxObjects] = {};
  int count_ = 0;
  bool is_client_ = false, is_server_ = false;
};

}  // namespace aicsim::isa
