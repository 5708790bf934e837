// The part of NVRTC that gpuvec calls. It compiles a kernel for the host, into FOLDER, and gives the
// library's path for machine code.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <unistd.h>

namespace {

constexpr int COMPILATION_ERROR = 6;

struct Program {
  std::string source, library, log;
};

int size_of(const std::string &text, size_t *size) {
  *size = text.size() + 1;
  return 0;
}

} // namespace

extern "C" {

int nvrtcVersion(int *major, int *minor) {
  *major = 13, *minor = 0;
  return 0;
}

int nvrtcCreateProgram(Program **program, const char *source) {
  *program = new Program{source, "", ""};
  return 0;
}

int nvrtcDestroyProgram(Program **program) {
  delete *program;
  return 0;
}

int nvrtcCompileProgram(Program *program) {
  const std::string name = FOLDER "/" + std::to_string(std::hash<std::string>()(program->source));
  program->library = name + ".so";
  if (access(program->library.c_str(), R_OK) == 0) return 0;
  const std::string own = name + "-" + std::to_string(getpid());
  std::ofstream(own + ".cpp") << "#include \"device.h\"\n" << program->source
                              << "extern \"C\" void entry(void **values) { call(kernel, values); }\n";
  const std::string command = "f='" + own + "'; " COMMAND " \"$f.cpp\" -o \"$f.so\" 2>\"$f.log\"";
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
