// The part of the Matmul class that does not depend on its template arguments. Users' files include this.
//
// A Session is what the user's calls change. It turns them into jobs, which an Engine on the cube core carries out with
// the basic calls: at once, or in that core's server if the session is on a vector core.
#pragma once

#include <cstdint>

#include "isa/api/matmul/config.h"
#include "isa/api/memory/buffers.h"

namespace aicsim::isa::cube {

// The user's own copy of a base block into L1.
using CopyIn = void (*)(const AscendC::LocalTensor<int8_t>& to, const void* from, int row, int column, int rows,
                        int columns, uint64_t info, uint64_t data);

struct Recipe {
  MatmulConfig config;
  CubeFormat formats[3];  // Of A, B and C.
  DType dtypes[2];
  CopyIn copies[2];
  bool shares_both = false;
};

// What has been set for the next product. Arrays are of A and B.
struct Problem {
  Operand factors[2];
  bool turned[2] = {};
  uint64_t versions[2] = {};  // Each SetTensor makes a new one, so that L1 is filled again.
  int64_t whole_lines[2] = {}, whole_depths[2] = {}, c_pitch = 0;
  int64_t lines[2] = {}, depth = 0;
  Operand bias, scales;
  uint64_t scale = 0;
  bool has_scale = false, hf32 = false, hf32_ties_away = false;
  uint64_t info = 0, data = 0;
};

struct Output {
  Operand to;
  uint8_t atomic = 0;
  bool is_sequential = false;
  bool is_packed = false;  // It has the single shape, as a result in UB does.
};

struct Job {
  enum class Kind : uint8_t { kBlock, kStore, kAll };

  Kind kind;
  Call call;
  Problem problem;
  int64_t index = 0;  // Of the block in the walk.
  bool adds = false;  // To the sums that the last block left.
  Output output;      // For a block, the user's own tensor in L0C, if any.
};

// The order of the base blocks.
struct Walk {
  struct Place {
    int64_t first[2], lines[2], first_k, depth;
  };

  int64_t Count(const Problem& problem) const;
  Place At(const Problem& problem, int64_t index) const;

  int64_t base[2] = {}, base_k = 0, step[2] = {};
  int inner = 0;  // The side whose blocks come one after another.
  bool by_depth = false;
};

class Engine {
 public:
  void Init(Call call, const Recipe& recipe, const Walk& walk, const AscendC::tiling::TCubeTiling& tiling,
            AscendC::TPipe* pipe);
  void Run(const Job& job);

 private:
  static constexpr int kMaxSlots = 16;

  // One operand's buffers. A slot of L1 holds a chunk: a few base blocks along K.
  struct Side {
    struct Chunk {
      uint64_t version = 0;
      int64_t first_line = 0, first_k = 0;
    };
    Chunk held[kMaxSlots];
    uint32_t l1 = 0, slot_bytes = 0, l0_bytes = 0;
    int64_t chunk_depth = 0;
    int slots = 0, next_slot = 0, l0_buffers = 0, next_l0 = 0;
  };

  int Fetch(const Job& job, int side, const Walk::Place& place, int64_t first_k, int kept_slot);
  Operand Load(const Job& job, int side, const Walk::Place& place, int64_t k, int64_t depth);
  Operand LoadBias(const Job& job, const Walk::Place& place);
  void Compute(const Job& job, const Walk::Place& place, bool unit_flag);
  void Store(const Job& job, const Walk::Place& place, bool unit_flag);

  Recipe recipe_{};
  Walk walk_;
  Side sides_[2];
  uint32_t rows_l1_ = 0;  // The bias, and after it the scales.
  uint32_t sum_bytes_ = 0;
  int sum_buffers_ = 0, next_sums_ = 0;
  UbRef sums_;
  AscendC::TBuf<AscendC::TPosition::A1> l1_;
};

}  // namespace aicsim::isa::cube

namespace aicsim::isa {

class MatmulSession {
 public:
  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
    problem_.whole_lines[0] = m, problem_.whole_lines[1] = n;
    problem_.whole_depths[0] = ka, problem_.whole_depths[1] = kb, problem_.c_pitch = kc;
  }
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1);
  void DisableBias() { problem_.bias = {}; }
  void ClearBias() { DisableBias(); }
  void SetQuantScalar(uint64_t word) { problem_.scale = word, problem_.has_scale = true, problem_.scales = {}; }
  void SetHF32(bool on = false, int32_t mode = 0) { problem_.hf32 = on, problem_.hf32_ties_away = mode != 0; }
  void SetUserDefInfo(uint64_t info) { problem_.info = info; }
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_; }
  void WaitIterateAll(AICSIM_SITE);
  void End() {}

 protected:
  explicit MatmulSession(const cube::Recipe& recipe) : recipe_(recipe) {}

  void Begin(const AscendC::tiling::TCubeTiling* given, const MatmulApiStaticTiling& fixed, AscendC::TPipe* pipe,
             Site site);
  void SetFactor(int side, const cube::Operand& at, bool turned);
  bool Step(Call call, bool waits, bool adds, const cube::Operand& sums);
  void Take(Call call, bool waits, const cube::Output& output);
  void TakeAll(Call call, bool waits, bool replies, const cube::Output& output);

  cube::Problem problem_;

 private:
  friend class MatmulService;

  void Submit(const cube::Job& job, bool replies, bool waits);
  void Deliver(cube::Job job, bool replies, bool waits);

  cube::Recipe recipe_;
  cube::Walk walk_;
  cube::Engine engine_;
  int64_t next_ = 0;  // Of the walk.
  bool has_block_ = false, is_lazy_ = false, has_bias_ = true;
  int client_of_ = -1;  // Its place among the server's objects, on a vector core that has a server.
  uint8_t sub_block_ = 0;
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

  // True on a cube core once it has served its vector cores to their end.
  bool Serve();
  void BeMatmulClient();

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
  bool is_client_ = false;
};

}  // namespace aicsim::isa
