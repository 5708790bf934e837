//! Compiles CUDA source with NVRTC, which needs no GPU.

use std::ffi::{c_char, CStr, CString};
use std::ptr::{null, null_mut};

use cudarc::nvrtc::sys::{self, nvrtcProgram, nvrtcResult};
use gpuvec_core::{stats, Error, Result};

use crate::loader::{Component, Search};

#[rustfmt::skip]
const NVRTC: Component = Component {
    title: "NVRTC, the compiler of gpuvec's kernels,",
    stem: "nvrtc",
    lag: 0,
    companions: &["nvrtc-builtins"],
    conda_package: "cuda-nvrtc",
    pip_packages: &[("nvidia-cuda-nvrtc", 0)],
    symbols: &[
        "nvrtcCompileProgram", "nvrtcCreateProgram", "nvrtcDestroyProgram", "nvrtcGetCUBIN",
        "nvrtcGetCUBINSize", "nvrtcGetProgramLog", "nvrtcGetProgramLogSize", "nvrtcVersion",
    ],
    bound: sys::culib,
    major: || version()[0],
};

fn version() -> [i32; 2] {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: called only once NVRTC is loaded; the pointers are to locals.
    unsafe { sys::nvrtcVersion(&mut major, &mut minor) };
    [major, minor]
}

pub struct Compiler {
    architecture: i32,
    options: [CString; 3],
}

impl Compiler {
    /// A compiler for one architecture, such as 90.
    pub fn load(search: &Search, architecture: i32) -> Result<Self> {
        search.load(&NVRTC)?;
        let options = [
            // A real architecture gives machine code. A driver rejects the PTX of a newer NVRTC.
            CString::new(format!("--gpu-architecture=sm_{architecture}")).expect("has no NUL"),
            // Contraction would make a result depend on what was fused with it.
            c"--fmad=false".into(),
            c"--std=c++17".into(),
        ];
        Ok(Self { architecture, options })
    }

    /// Everything besides the source that decides the machine code.
    pub fn identity(&self) -> String {
        format!("{:?} {:?}", version(), self.options)
    }

    /// Returns a CUBIN.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let program = Unit::new(source)?;
        let options: Vec<*const c_char> =
            self.options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program is live, and the options are C strings that outlive the call.
        match unsafe { sys::nvrtcCompileProgram(program.0, options.len() as i32, options.as_ptr()) }
        {
            nvrtcResult::NVRTC_SUCCESS => {}
            nvrtcResult::NVRTC_ERROR_INVALID_OPTION => {
                let [major, minor] = version();
                return Err(Error::Unavailable(format!(
                    "NVRTC {major}.{minor} cannot compile for this GPU (sm_{}). GPUs before sm_75 \
                     need CUDA 12, and the newest need a recent release; put the folder of such \
                     an NVRTC in GPUVEC_CUDA_PATH.",
                    self.architecture
                )));
            }
            _ => {
                let log = program.output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog)?;
                let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
                return Err(Error::Compile { log: log.into_owned() });
            }
        }
        stats::COMPILES.add(1);
        program.output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN)
    }
}

struct Unit(nvrtcProgram);

impl Unit {
    fn new(source: &str) -> Result<Self> {
        let source =
            CString::new(source).map_err(|error| Error::Compile { log: error.to_string() })?;
        let (mut raw, name) = (null_mut(), c"gpuvec.cu".as_ptr());
        // SAFETY: both strings outlive the call, and there are no headers.
        check(unsafe {
            sys::nvrtcCreateProgram(&mut raw, source.as_ptr(), name, 0, null(), null())
        })?;
        Ok(Self(raw))
    }

    fn output(
        &self,
        size_of: unsafe fn(nvrtcProgram, *mut usize) -> nvrtcResult,
        copy: unsafe fn(nvrtcProgram, *mut c_char) -> nvrtcResult,
    ) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is live, and the pointer is to a local.
        check(unsafe { size_of(self.0, &mut size) })?;
        let mut bytes = vec![0u8; size];
        // SAFETY: `bytes` has the size that NVRTC asked for.
        check(unsafe { copy(self.0, bytes.as_mut_ptr().cast()) })?;
        Ok(bytes)
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: the program is live, and is not used again.
        unsafe { sys::nvrtcDestroyProgram(&mut self.0) };
    }
}

fn check(status: nvrtcResult) -> Result<()> {
    match status {
        nvrtcResult::NVRTC_SUCCESS => Ok(()),
        _ => Err(Error::Compile { log: format!("{status:?}") }),
    }
}
