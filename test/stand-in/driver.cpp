// A stand-in for the CUDA driver, which runs NVRTC's real PTX on the CPU. It is compiled against the real cuda.h, so
// a wrong signature does not build. It says nothing about ptxas, the real driver, or speed.
#include <cuda.h>
#include <elf.h>
#include <functional>
#include <list>
#include "machine.h"

// What a test can change or read, through stand_in_setting.
static std::map<std::string, long long> settings = {
    {"devices", 1}, {"version", 13000}, {"architecture", 80}, {"freeBytes", 1 << 28},
    {"largestAllocation", 1 << 28},  // a larger request fails although the memory seems free
    {"wrongRoots", 0},               // square roots are skipped, as by a broken device
    // Floats are added where they should be subtracted, which the known answer never does. 1: in launches that give a
    // trial several threads. 2: in all. Either way, from this block of a launch on.
    {"wrongDifferences", 0}, {"firstWrongBlock", 0},
    {"blocksPerMultiprocessor", 8}, {"longestFirstLaunch", 0}, {"lastAllocation", 0},
    {"allocations", 0}, {"streams", 0}, {"failedAllocations", 0}, {"launches0", 0}, {"launches1", 0}, {"resumedLaunches", 0},
    {"sharedBytes", 1 << 16}, {"onChipLaunches", 0}, {"multiprocessors", 2}, {"spreadLaunches", 0}};
static std::string last_fault;

struct CUctx_st {
  DeviceMemory memory;
  int device = 0, sticky_error = 0;
};
struct CUfunc_st {
  Kernel kernel;
  CUcontext context;
  unsigned most_shared_bytes = 48 << 10;
};
struct CUmod_st : CUfunc_st {};
// Work waits in its stream until the second query, so that a result read too early is wrong.
struct CUstream_st {
  CUcontext context;
  std::list<std::function<void()>> pending;
  bool queried = false;
};

static CUctx_st contexts[2];
static thread_local CUcontext current;
static bool initialized;
static uint64_t next_address = 1ull << 40;

#define REQUIRE(condition, status) \
  if (!(condition)) return (CUresult)(status)
#define IN_CONTEXT REQUIRE(current, CUDA_ERROR_INVALID_CONTEXT); REQUIRE(!current->sticky_error, current->sticky_error)
#define OWN(handle) REQUIRE(handle && handle->context == current, CUDA_ERROR_INVALID_HANDLE)

static long long free_bytes() {
  long long bytes = settings["freeBytes"];
  for (auto &[base, content] : current->memory.allocations) bytes -= content.size();
  return std::max(bytes, 0ll);
}

// A CUBIN built with -lineinfo carries its PTX in a section, with zero bytes for line ends.
static std::string ptx_in(const char *image) {
  if (memcmp(image, ELFMAG, SELFMAG)) return image;
  auto *header = (const Elf64_Ehdr *)image;
  auto *sections = (const Elf64_Shdr *)(image + header->e_shoff);
  for (int i = 0; i < header->e_shnum; i++) {
    if (strcmp(image + sections[header->e_shstrndx].sh_offset + sections[i].sh_name, ".nv_debug_ptx_txt")) continue;
    std::string text(image + sections[i].sh_offset, sections[i].sh_size);
    std::replace(text.begin(), text.end(), '\0', '\n');
    return text;
  }
  throw std::runtime_error("the CUBIN has no PTX");
}

static Kernel with_wrong_differences(Kernel kernel) {
  for (Instruction &instruction : kernel.code) {
    if (instruction.op == Op::Sub && instruction.type.kind == 'f') instruction.op = Op::Add;
  }
  return kernel;
}

static void run_grid(CUfunction function, unsigned blocks, unsigned threads, unsigned shared_bytes, const std::vector<uint64_t> &parameters, bool is_wrong) {
  const Kernel wrong = is_wrong ? with_wrong_differences(function->kernel) : Kernel();
  for (unsigned block = 0; block < blocks; block++) {
    const Kernel &kernel = is_wrong && block >= settings["firstWrongBlock"] ? wrong : function->kernel;
    std::vector<uint8_t> shared(shared_bytes, 0xA5);
    for (unsigned first = 0; first < threads; first += 32) {
      std::vector<Thread> lanes(std::min(32u, threads - first), Thread(kernel, function->context->memory, shared, parameters));
      for (unsigned i = 0; i < lanes.size(); i++) lanes[i].r[THREAD_INDEX] = first + i, lanes[i].r[BLOCK_INDEX] = block, lanes[i].r[BLOCK_SIZE] = threads;
      run_warp(kernel, lanes);
    }
  }
}

extern "C" {

long long *stand_in_setting(const char *name) { return &settings.at(name); }
const char *stand_in_last_fault() { return last_fault.c_str(); }

CUresult cuGetErrorName(CUresult status, const char **name) {
  static const std::map<int, const char *> NAMES = {{2, "CUDA_ERROR_OUT_OF_MEMORY"}, {100, "CUDA_ERROR_NO_DEVICE"},
      {209, "CUDA_ERROR_NO_BINARY_FOR_GPU"}, {218, "CUDA_ERROR_INVALID_PTX"}, {700, "CUDA_ERROR_ILLEGAL_ADDRESS"}};
  *name = NAMES.count(status) ? NAMES.at(status) : nullptr;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int *version) { return *version = settings["version"], CUDA_SUCCESS; }

CUresult cuInit(unsigned flags) {
  REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
  return (initialized = settings["devices"] > 0) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
  REQUIRE(initialized, CUDA_ERROR_NOT_INITIALIZED);
  return *count = settings["devices"], CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  REQUIRE(initialized && ordinal >= 0 && ordinal < settings["devices"], CUDA_ERROR_INVALID_DEVICE);
  return *device = ordinal, CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) { return snprintf(name, length, "stand-in %d (a CPU)", device), CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = settings["architecture"] / 10, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = settings["architecture"] % 10, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = settings["multiprocessors"], CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return *value = 256, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return *value = settings["blocksPerMultiprocessor"], CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return *value = settings["sharedBytes"], CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { return contexts[device].device = device, *context = contexts + device, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  IN_CONTEXT;
  return *free = free_bytes(), *total = settings["freeBytes"], CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes) {
  IN_CONTEXT;
  REQUIRE(bytes > 0, CUDA_ERROR_INVALID_VALUE);
  if ((long long)bytes > std::min(free_bytes(), settings["largestAllocation"])) return settings["failedAllocations"]++, CUDA_ERROR_OUT_OF_MEMORY;
  current->memory.allocations[*pointer = next_address += 1ull << 40].assign(bytes, 0xA5);
  return settings["lastAllocation"] = bytes, settings["allocations"]++, CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr pointer) {
  IN_CONTEXT;
  REQUIRE(current->memory.allocations.erase(pointer), CUDA_ERROR_INVALID_VALUE);
  return settings["allocations"]--, CUDA_SUCCESS;
}

// As with pageable memory on a real device, the host's bytes are taken at once.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  IN_CONTEXT;
  OWN(stream);
  uint8_t *target = current->memory.at(to, bytes);
  REQUIRE(target, CUDA_ERROR_INVALID_VALUE);
  stream->pending.push_back([target, staged = std::string((const char *)from, bytes)] { memcpy(target, staged.data(), staged.size()); });
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return cuMemcpyHtoDAsync(to, std::string(bytes, value).data(), bytes, stream);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  IN_CONTEXT;
  uint8_t *source = current->memory.at(from, bytes);
  REQUIRE(source, CUDA_ERROR_INVALID_VALUE);
  return memcpy(to, source, bytes), CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  IN_CONTEXT;
  try {
    std::string ptx = ptx_in((const char *)image);
    int target = std::stoi(ptx.substr(ptx.find("sm_", ptx.find(".target")) + 3));
    bool is_cubin = !memcmp(image, ELFMAG, SELFMAG);
    REQUIRE(is_cubin ? target == settings["architecture"] : target <= settings["architecture"], CUDA_ERROR_NO_BINARY_FOR_GPU);
    *module = new CUmod_st{{Parser().parse(ptx), current}};
  } catch (const std::exception &error) {
    return last_fault = error.what(), CUDA_ERROR_INVALID_PTX;
  }
  for (Instruction &instruction : (*module)->kernel.code) {
    if (settings["wrongRoots"] && instruction.op == Op::Sqrt) instruction.op = Op::Mov;
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  IN_CONTEXT;
  OWN(module);
  REQUIRE(module->kernel.name == name, CUDA_ERROR_NOT_FOUND);
  return *function = module, CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  IN_CONTEXT;
  OWN(function);
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= settings["sharedBytes"], CUDA_ERROR_INVALID_VALUE);
  return function->most_shared_bytes = value, CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads, size_t) {
  IN_CONTEXT;
  OWN(function);
  return *blocks = std::min<int>(256 / threads, settings["blocksPerMultiprocessor"]), CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
  IN_CONTEXT;
  return settings["streams"]++, *stream = new CUstream_st{current}, CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  IN_CONTEXT;
  OWN(stream);
  return settings["streams"]--, delete stream, CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  IN_CONTEXT;
  OWN(stream);
  if (stream->pending.empty()) return CUDA_SUCCESS;
  if ((stream->queried = !stream->queried)) return CUDA_ERROR_NOT_READY;
  try {
    for (; !stream->pending.empty(); stream->pending.pop_front()) stream->pending.front()();
  } catch (const Fault &fault) {
    last_fault = fault.why, current->sticky_error = fault.status;
  }
  return (CUresult)current->sticky_error;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads, unsigned block_y,
                        unsigned block_z, unsigned shared_bytes, CUstream stream, void **pointers, void **extra) {
  IN_CONTEXT;
  OWN(function);
  OWN(stream);
  REQUIRE(blocks > 0 && threads > 0 && threads <= 1024 && grid_y * grid_z * block_y * block_z == 1 && !extra, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(shared_bytes <= function->most_shared_bytes, CUDA_ERROR_INVALID_VALUE);
  if (shared_bytes) settings["onChipLaunches"]++;
  std::vector<uint64_t> parameters(function->kernel.parameter_bytes.size());
  for (size_t i = 0; i < parameters.size(); i++) memcpy(&parameters[i], pointers[i], function->kernel.parameter_bytes[i]);
  settings["launches" + std::to_string(current->device)]++;
  bool is_wrong = false;
  if (function->kernel.name == "simulate") {
    const long long rank_bits = parameters.end()[-4], from = parameters.end()[-2], to = parameters.end()[-1];
    settings["spreadLaunches"] += rank_bits > 0, settings["resumedLaunches"] += from > 0;
    if (from == 0) settings["longestFirstLaunch"] = std::max(settings["longestFirstLaunch"], to);
    is_wrong = settings["wrongDifferences"] > (rank_bits == 0);
  }
  stream->pending.push_back([=] { run_grid(function, blocks, threads, shared_bytes, parameters, is_wrong); });
  return CUDA_SUCCESS;
}
}
