// The part of NVRTC that gpuvec calls. It compiles a kernel for the host, into FOLDER, and gives the
// library's path for machine code.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <iterator>
#include <string>
#include <unistd.h>
#include <vector>

namespace {

constexpr int COMPILATION_ERROR = 6;

struct Program {
  std::string source, library, log;
  // The first is the one to launch.
  std::vector<std::string> kernels;
};

int size_of(const std::string &text, size_t *size) {
  *size = text.size() + 1;
  return 0;
}

} // namespace

extern "C" {

int nvrtcVersion(int *major, int *minor) {
  *major = 13, *minor = 3;
  return 0;
}

int nvrtcGetNumSupportedArchs(int *count) { return !(*count = 2); }
int nvrtcGetSupportedArchs(int *architectures) { return architectures[0] = 75, architectures[1] = 90, 0; }
// There is no PTX.
int nvrtcGetPTXSize() { return COMPILATION_ERROR; }
int nvrtcGetPTX() { return COMPILATION_ERROR; }

// The host's own standard headers serve instead of those that are given.
int nvrtcCreateProgram(Program **program, const char *source, const char *name) {
  *program = new Program{"#include \"device.h\"\n#line 1 \"" + std::string(name) + "\"\n" + source, "", "", {}};
  return 0;
}

int nvrtcAddNameExpression(Program *program, const char *kernel) {
  program->kernels.push_back(kernel);
  return 0;
}

// The library stays open, for the name to point into.
int nvrtcGetLoweredName(Program *program, const char *kernel, const char **name) {
  void *library = dlopen(program->library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void **addresses = library ? static_cast<void **>(dlsym(library, "addresses")) : nullptr;
  for (size_t index = 0; addresses && index < program->kernels.size(); ++index) {
    Dl_info symbol;
    if (program->kernels[index] != kernel || !dladdr(addresses[index], &symbol)) continue;
    *name = symbol.dli_sname ? symbol.dli_sname : "static";
    return 0;
  }
  return COMPILATION_ERROR;
}

int nvrtcDestroyProgram(Program **program) {
  delete *program;
  return 0;
}

// Of the options, only macros and folders of headers have an effect.
int nvrtcCompileProgram(Program *program, int count, const char **options) {
  // gpuvec names no architecture only when it wants PTX.
  if (count < 2) return COMPILATION_ERROR;
  std::string flags, source = program->source + "\nvoid *addresses[] = {";
  for (const std::string &option : std::vector<std::string>(options, options + count)) {
    if (option.find("-D") == 0) flags += " '" + option + "'";
    if (option.find("--include-path=") == 0) flags += " -I'" + option.substr(option.find('=') + 1) + "'";
  }
  for (const std::string &kernel : program->kernels) source += "(void *)" + kernel + ", ";
  const std::string kernel = program->kernels.empty() ? "kernel" : program->kernels[0];
  source += "nullptr};\nextern \"C\" void entry(void **values) { call(" + kernel + ", values); }\n" +
            "extern \"C\" int parameter_sizes(unsigned long *sizes) { return sizes_of(" + kernel + ", sizes); }\n";
  const std::string name = FOLDER "/" + std::to_string(std::hash<std::string>()(source + flags));
  program->library = name + ".so";
  if (access(program->library.c_str(), R_OK) == 0) return 0;
  const std::string own = name + "-" + std::to_string(getpid());
  std::ofstream(own + ".cpp") << source;
  const std::string command = "f='" + own + "'; " COMMAND + flags + " \"$f.cpp\" -o \"$f.so\" 2>\"$f.log\"";
  const bool compiled = system(command.c_str()) == 0;
  std::ifstream log(own + ".log");
  program->log.assign(std::istreambuf_iterator<char>(log), {});
  for (const char *suffix : {".cpp", ".log"}) remove((own + suffix).c_str());
  return compiled ? rename((own + ".so").c_str(), program->library.c_str()) : COMPILATION_ERROR;
}

int nvrtcGetCUBINSize(Program *program, size_t *size) { return size_of(program->library, size); }
int nvrtcGetProgramLogSize(Program *program, size_t *size) { return size_of(program->log, size); }
int nvrtcGetCUBIN(Program *program, char *out) { return !strcpy(out, program->library.c_str()); }
int nvrtcGetProgramLog(Program *program, char *out) { return !strcpy(out, program->log.c_str()); }
}
