#include "sim/host/include/acl/acl.h"

#include <fmt/core.h>

#include <set>
#include <string>
#include <utility>

#include "isa/numbers/number.h"
#include "sim/host/failed_call.h"
#include "sim/host/include/tiling/platform/platform_ascendc.h"
#include "sim/host/runtime.h"

namespace aicsim::sim {
namespace {

thread_local std::string recent_error;
thread_local aclError recent_code = ACL_SUCCESS;
char stateless_handle;  // A context holds nothing, but programs test it against null.

struct Event {
  double at_us = 0;
  HostChecks::Clock finished;
};

// The numbers of streams are used again, so that clocks stay short. ProgramDevice guards them.
Stream stream_count = StreamOf(nullptr);
std::set<Stream>& destroyed_streams = *new std::set<Stream>;

aclError Synchronise(aclrtStream stream) {
  ProgramDevice device;
  device.Wait(kHost, device.Record(StreamOf(stream)));
  return ACL_SUCCESS;
}

aclError Fail(const char* call, const std::string& why, aclError code = ACL_ERROR_INVALID_PARAM) {
  NoteFailedCall(call, why);
  return recent_code = code;
}

template <class T, class Value>
aclError Give(T* result, Value value, const char* call = __builtin_FUNCTION()) {
  if (result == nullptr) return Fail(call, "the pointer for its result is null");
  *result = value;
  return ACL_SUCCESS;
}

template <class Allocate>
aclError GiveMemory(void** result, size_t bytes, Allocate allocate, const char* call = __builtin_FUNCTION()) {
  if (result == nullptr || bytes == 0) return Fail(call, "it needs a pointer for its result and a size above 0");
  *result = allocate();
  if (*result != nullptr) return ACL_SUCCESS;
  return Fail(call, fmt::format("the host cannot spare {} bytes", bytes), ACL_ERROR_BAD_ALLOC);
}

// The vendor's allocator rounds a size up to 32 bytes and adds 32 more, so host copies may run over by that much.
aclError CheckSpan(const void* start, size_t bytes, size_t stated_bytes, const char* call = __builtin_FUNCTION()) {
  if (bytes == 0) return ACL_SUCCESS;
  if (start == nullptr) return Fail(call, "a pointer is null");
  if (bytes > stated_bytes) return Fail(call, fmt::format("{} bytes do not fit the {} given", bytes, stated_bytes));
  const ProgramDevice device;
  const isa::GlobalMemory::Range* range = device->memory().Before(start);
  if (range == nullptr || !range->Holds(start, 1)) return ACL_SUCCESS;
  const uint64_t offset = static_cast<const std::byte*>(start) - range->host;
  if (bytes <= (range->bytes + 63) / 32 * 32 - offset) return ACL_SUCCESS;
  return Fail(call, fmt::format("{} bytes at offset {} pass the end of {}, which has {}", bytes, offset, range->name,
                                range->bytes));
}

aclError CopyOn(Stream stream, void* to, size_t to_bytes, const void* from, size_t bytes,
                const char* call = __builtin_FUNCTION()) {
  if (const aclError error = CheckSpan(to, bytes, to_bytes, call)) return error;
  if (const aclError error = CheckSpan(from, bytes, bytes, call)) return error;
  ProgramDevice().Copy(stream, call, to, from, bytes);
  return ACL_SUCCESS;
}

aclError CopyRowsOn(Stream stream, void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                    size_t height, const char* call = __builtin_FUNCTION()) {
  aclError error = ACL_SUCCESS;
  for (size_t row = 0; row < height && error == ACL_SUCCESS; ++row) {
    error = CopyOn(stream, static_cast<char*>(to) + row * to_pitch, to_pitch,
                   static_cast<const char*>(from) + row * from_pitch, width, call);
  }
  return error;
}

aclError FillOn(Stream stream, void* to, size_t to_bytes, int32_t value, size_t bytes,
                const char* call = __builtin_FUNCTION()) {
  if (const aclError error = CheckSpan(to, bytes, to_bytes, call)) return error;
  ProgramDevice().Copy(stream, call, to, nullptr, bytes, value);
  return ACL_SUCCESS;
}

}  // namespace

void NoteFailedCall(const std::string& call, const std::string& why) {
  recent_error = fmt::format("{} failed: {}", call, why);
  fmt::print(stderr, "aicsim: warning: {}\n", recent_error);
}

extern "C" {

aclError aclInit(const char*) { return aclrtSetDevice(0); }
aclError aclFinalize() { return ACL_SUCCESS; }
const char* aclGetRecentErrMsg() { return recent_error.c_str(); }
aclError aclrtGetLastError(aclrtLastErrLevel) { return std::exchange(recent_code, ACL_SUCCESS); }
aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return recent_code; }
aclError aclrtGetVersion(int32_t* major, int32_t* minor, int32_t* patch) {
  return Give(major, 1) | Give(minor, 0) | Give(patch, 0);
}
aclError aclrtGetRunMode(aclrtRunMode* mode) { return Give(mode, ACL_HOST); }
const char* aclrtGetSocName() {
  return ProgramDevice()->chip().arch() == isa::Arch::k910B ? "Ascend910B1" : "Ascend950PR_9589";
}

aclError aclrtSetDevice(int32_t device) {
  const ProgramDevice opened;  // Bad settings are refused here, before the program does any work.
  if (device == 0) return ACL_SUCCESS;
  return Fail("aclrtSetDevice", fmt::format("there is no device {}: aicsim simulates one, whose id is 0", device),
              ACL_ERROR_RT_INVALID_DEVICEID);
}
aclError aclrtResetDevice(int32_t) { return aclrtSynchronizeDevice(); }
aclError aclrtResetDeviceForce(int32_t) { return aclrtSynchronizeDevice(); }
aclError aclrtGetDevice(int32_t* device) { return Give(device, 0); }
aclError aclrtGetDeviceCount(uint32_t* count) { return Give(count, 1); }
aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
  const platform_ascendc::PlatformAscendC platform(nullptr);
  return Give(value, attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? platform.GetCoreNumAiv() : platform.GetCoreNumAic());
}
aclError aclrtSynchronizeDevice() {
  ProgramDevice().WaitForAll();
  return ACL_SUCCESS;
}

aclError aclrtCreateContext(aclrtContext* context, int32_t) { return Give(context, &stateless_handle); }
aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }
aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
aclError aclrtGetCurrentContext(aclrtContext* context) { return Give(context, &stateless_handle); }

aclError aclrtCreateStream(aclrtStream* stream) {
  const ProgramDevice device;
  const uintptr_t number =
      destroyed_streams.empty() ? ++stream_count : destroyed_streams.extract(destroyed_streams.begin()).value();
  return Give(stream, reinterpret_cast<aclrtStream>(number));
}
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) { return aclrtCreateStream(stream); }
aclError aclrtDestroyStream(aclrtStream stream) {
  const ProgramDevice device;
  if (stream != nullptr) destroyed_streams.insert(StreamOf(stream));
  return Synchronise(stream);
}
aclError aclrtDestroyStreamForce(aclrtStream stream) { return aclrtDestroyStream(stream); }
aclError aclrtSynchronizeStream(aclrtStream stream) { return Synchronise(stream); }
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) { return Synchronise(stream); }
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  if (event == nullptr) return Fail("aclrtStreamWaitEvent", "the event is null");
  ProgramDevice().Wait(StreamOf(stream), static_cast<Event*>(event)->finished);
  return ACL_SUCCESS;
}

aclError aclrtCreateEvent(aclrtEvent* event) { return Give(event, event != nullptr ? new Event : nullptr); }
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtDestroyEvent(aclrtEvent event) {
  delete static_cast<Event*>(event);
  return ACL_SUCCESS;
}
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  ProgramDevice device;
  return Give(static_cast<Event*>(event), Event{device.ElapsedUs(), device.Record(StreamOf(stream))});
}
aclError aclrtResetEvent(aclrtEvent event, aclrtStream) { return Give(static_cast<Event*>(event), Event{}); }
aclError aclrtSynchronizeEvent(aclrtEvent event) {
  if (event == nullptr) return Fail("aclrtSynchronizeEvent", "the event is null");
  ProgramDevice().Wait(kHost, static_cast<Event*>(event)->finished);
  return ACL_SUCCESS;
}
aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  if (start == nullptr || end == nullptr) return Fail("aclrtEventElapsedTime", "an event is null");
  return Give(ms, static_cast<float>((static_cast<Event*>(end)->at_us - static_cast<Event*>(start)->at_us) / 1000));
}

aclError aclrtMalloc(void** address, size_t bytes, aclrtMemMallocPolicy) {
  return GiveMemory(address, bytes, [&] { return ProgramDevice().AllocateOnDevice(bytes); });
}
aclError aclrtMallocAlign32(void** address, size_t bytes, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(address, (bytes + 31) / 32 * 32, policy);
}
aclError aclrtFree(void* address) {
  if (address == nullptr || ProgramDevice().Free(address)) return ACL_SUCCESS;
  return Fail("aclrtFree", "the pointer did not come from aclrtMalloc, or is already free");
}
aclError aclrtMallocHost(void** address, size_t bytes) {
  return GiveMemory(address, bytes, [&] { return ProgramDevice().AllocatePinned(bytes); });
}
aclError aclrtFreeHost(void* address) {
  if (address == nullptr || ProgramDevice().Free(address, /*pinned=*/true)) return ACL_SUCCESS;
  return Fail("aclrtFreeHost", "the pointer did not come from aclrtMallocHost, or is already free");
}

aclError aclrtMemcpy(void* to, size_t to_bytes, const void* from, size_t bytes, aclrtMemcpyKind) {
  return CopyOn(kHost, to, to_bytes, from, bytes);
}
aclError aclrtMemcpyAsync(void* to, size_t to_bytes, const void* from, size_t bytes, aclrtMemcpyKind,
                          aclrtStream stream) {
  return CopyOn(StreamOf(stream), to, to_bytes, from, bytes);
}
aclError aclrtMemcpy2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       aclrtMemcpyKind) {
  return CopyRowsOn(kHost, to, to_pitch, from, from_pitch, width, height);
}
aclError aclrtMemcpy2dAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            aclrtMemcpyKind, aclrtStream stream) {
  return CopyRowsOn(StreamOf(stream), to, to_pitch, from, from_pitch, width, height);
}
aclError aclrtMemset(void* to, size_t to_bytes, int32_t value, size_t bytes) {
  return FillOn(kHost, to, to_bytes, value, bytes);
}
aclError aclrtMemsetAsync(void* to, size_t to_bytes, int32_t value, size_t bytes, aclrtStream stream) {
  return FillOn(StreamOf(stream), to, to_bytes, value, bytes);
}

size_t aclDataTypeSize(aclDataType type) {
  switch (type) {
    case ACL_INT8:
    case ACL_UINT8:
    case ACL_BOOL:
      return 1;
    case ACL_FLOAT16:
    case ACL_BF16:
    case ACL_INT16:
    case ACL_UINT16:
      return 2;
    case ACL_FLOAT:
    case ACL_INT32:
    case ACL_UINT32:
    case ACL_COMPLEX32:
      return 4;
    case ACL_INT64:
    case ACL_UINT64:
    case ACL_DOUBLE:
    case ACL_COMPLEX64:
      return 8;
    case ACL_COMPLEX128:
      return 16;
    default:
      return 0;
  }
}
float aclFloat16ToFloat(aclFloat16 value) { return static_cast<float>(isa::DecodeNumber(isa::DType::kF16, value)); }
aclFloat16 aclFloatToFloat16(float value) {
  return static_cast<aclFloat16>(isa::EncodeNumber(isa::DType::kF16, value));
}

}  // extern "C"

}  // namespace aicsim::sim
