// As an operator's own tests do it: through the builders, with figures of their own.
#include <gtest/gtest.h>

#include "base/registry/op_impl_space_registry_v2.h"
#include "index/pick/op_kernel/arch35/pick_struct.h"
#include "op_tiling_context_builder.h"
#include "platform/platform_infos_def.h"

TEST(Pick, TilesWithItsBiasLeftOutOfTheList) {
  int32_t limit = 5;
  const gert::StorageFormat plain(ge::FORMAT_ND, ge::FORMAT_ND, {});
  gert::Tensor x({{2, 3}, {2, 3}}, plain, ge::DT_INT32);
  gert::Tensor value({{1}, {1}}, plain, gert::kOnHost, ge::DT_INT32, &limit);
  const uint32_t cores = 3;
  fe::PlatFormInfos platform;
  const auto workspaces = gert::ContinuousVector::Create<size_t>(4);
  auto holder = gert::OpTilingContextBuilder()
                    .OpType("Pick")
                    .IOInstanceNum({2, 0, 1}, {1, 1})
                    .InputTensors({&x, &x, &value})
                    .OutputTensors({&x, &x})
                    .AppendAttr(0.5F)
                    .AppendAttr(false)
                    .AppendAttr(std::vector<int64_t>{1, 0})
                    .CompileInfo(&cores)
                    .PlatformInfo(&platform)
                    .TilingDataSize(64)
                    .Workspace(reinterpret_cast<gert::ContinuousVector*>(workspaces.get()))
                    .Build();
  gert::TilingContext* context = holder.GetContext();
  ASSERT_EQ(gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry()->GetOpImpl("Pick")->tiling(context),
            ge::GRAPH_SUCCESS);
  EXPECT_EQ(context->GetTilingKey(), 0 | ge::DT_INT32 << 2);
  EXPECT_EQ(context->GetRawTilingData()->GetDataSize(), sizeof(PickTiling));
  EXPECT_EQ(context->GetTilingData<PickTiling>()->sizes.limit, 5);
  EXPECT_EQ(context->GetRequiredInputTensor(2), &value);
  EXPECT_EQ(context->GetInputShape(3), nullptr);

  platform.SetPlatformRes("AICoreSpec", {{"ub_size", "1024"}});
  platform.SetPlatformRes("version", {{"Short_SoC_version", "Ascend910B"}});
  uint64_t bytes = 0;
  platform_ascendc::PlatformAscendC(context->GetPlatformInfo())
      .GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
  EXPECT_EQ(bytes, 1024 - 256);
}
