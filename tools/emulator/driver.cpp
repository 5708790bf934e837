// The part of NVIDIA's driver that gpuvec calls, with one device; memory.cpp has the rest. Work is
// done by the time a call returns, unless a graph is being captured.

#include <cstring>
#include <dlfcn.h>
#include <map>
#include <vector>

#include "card.h"
#include "threads.h"

namespace {

constexpr int INVALID_IMAGE = 200, NOT_FOUND = 500, MAX_THREADS_PER_BLOCK = 0, HOST_MEMORY = 1;
constexpr int CAPTURE_UNSUPPORTED = 900, CAPTURE_INVALIDATED = 901, MAX_PARAMETERS = 1024;

typedef std::vector<std::function<void()>> Graph;
Graph *captured;
bool is_invalidated;
std::map<void *, void *> modules_of_functions;

// A graph cannot wait.
int wait() {
  is_invalidated |= captured != nullptr;
  return captured ? CAPTURE_UNSUPPORTED : 0;
}

struct Copy2D {
  struct End {
    size_t x, y;
    int type;
    char *host, *device, *array;
    size_t pitch;

    char *row(size_t index) const { return (type == HOST_MEMORY ? host : device) + index * pitch; }
  } from, to;
  size_t width, height;
};

template <typename T, typename Value> int answer(T *out, Value value) {
  *out = value;
  return 0;
}

} // namespace

int enqueue(std::function<void()> work) {
  captured ? captured->push_back(work) : work();
  return 0;
}

// These ignore their arguments, which the calling convention allows.
#define SUCCEEDS(name) \
  int name() { return 0; }

extern "C" {

SUCCEEDS(cuInit) SUCCEEDS(cuDeviceGet) SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuCtxPushCurrent_v2) SUCCEEDS(cuCtxPopCurrent_v2)
SUCCEEDS(cuStreamCreate)
SUCCEEDS(cuMemPoolSetAttribute)
SUCCEEDS(cuFuncSetAttribute) SUCCEEDS(cuEventCreate) SUCCEEDS(cuEventRecord) SUCCEEDS(cuStreamWaitEvent)
SUCCEEDS(cuMemHostRegister_v2) SUCCEEDS(cuMemHostUnregister)

int cuStreamQuery() { return wait(); }
int cuStreamSynchronize() { return wait(); }

int cuStreamBeginCapture_v2() {
  captured = new Graph, is_invalidated = false;
  return 0;
}
int cuStreamEndCapture(void *, Graph **graph) {
  if (is_invalidated) delete captured;
  *graph = is_invalidated ? nullptr : captured, captured = nullptr;
  return is_invalidated ? CAPTURE_INVALIDATED : 0;
}
int cuGraphInstantiateWithFlags(Graph **executable, Graph *graph) { return answer(executable, new Graph(*graph)); }
int cuGraphDestroy(Graph *graph) { return delete graph, 0; }
int cuGraphExecDestroy(Graph *executable) { return cuGraphDestroy(executable); }
int cuGraphLaunch(Graph *executable) {
  ++counts.launches;
  for (const auto &work : *executable) work();
  return 0;
}

int cuDriverGetVersion(int *version) { return answer(version, 13000); }
int cuDeviceGetCount(int *count) { return answer(count, 1); }
int cuGetErrorString(int, const char **text) { return answer(text, "an error of the emulator"); }
int cuDeviceGetName(char *name, int room) { return !strncpy(name, "emulator", room); }
int cuDeviceGetAttribute(int *value, int attribute) { return answer(value, card_attribute(attribute)); }
int cuFuncGetAttribute(int *value, int attribute) {
  return answer(value, attribute == MAX_THREADS_PER_BLOCK ? 1024 : 0);
}

int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes) { return !memcpy(to, from, bytes); }
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes) { return !memcpy(to, from, bytes); }
int cuMemcpy2DAsync_v2(const Copy2D *copy) {
  for (size_t row = 0; row < copy->height; ++row) memcpy(copy->to.row(row), copy->from.row(row), copy->width);
  return 0;
}
int cuMemsetD8Async(void *to, unsigned char value, size_t bytes) {
  return enqueue([=] { memset(to, value, bytes); });
}

// An image is the path of a shared library; see compiler.cpp.
int cuModuleLoadData(void **module, const char *image) {
  return (*module = dlopen(image, RTLD_NOW | RTLD_LOCAL)) ? 0 : INVALID_IMAGE;
}
int cuModuleUnload(void *module) { return dlclose(module); }
int cuModuleGetFunction(void **function, void *module) {
  *function = dlsym(module, "entry");
  modules_of_functions[*function] = module;
  return 0;
}
int cuModuleGetGlobal_v2(void **address, size_t *, void *module, const char *name) {
  return (*address = dlsym(module, name)) ? 0 : NOT_FOUND;
}

// It moves on only when it is read.
long long clock64() {
  static long long cycles;
  return cycles += 1000;
}

int cuLaunchKernel(Entry function, unsigned x, unsigned y, unsigned z, unsigned tx, unsigned ty,
                   unsigned tz, unsigned, void *, void **parameters) {
  counts.launches += !captured;
  size_t sizes[MAX_PARAMETERS];
  void *find_sizes = dlsym(modules_of_functions[reinterpret_cast<void *>(function)], "parameter_sizes");
  std::vector<std::vector<char>> copies;
  for (int at = 0, count = reinterpret_cast<int (*)(size_t *)>(find_sizes)(sizes); at < count; ++at) {
    copies.emplace_back(static_cast<char *>(parameters[at]), static_cast<char *>(parameters[at]) + sizes[at]);
  }
  return enqueue([=]() mutable {
    std::vector<void *> values;
    for (auto &copy : copies) values.push_back(copy.data());
    run_grid(function, {x, y, z}, {tx, ty, tz}, values.data());
  });
}
}
