//! Starts the CUDA driver, lists its devices and turns its status codes into errors.

use std::ffi::{c_char, CStr};
use std::path::{Path, PathBuf};

use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use gpuvec_core::health::Health;
use gpuvec_core::{Error, Result};
use once_cell::sync::OnceCell;

use crate::foreign::{invoke, Code, Library};
use crate::loader::{Places, Search};

/// Calls a function of the driver and checks its status. Every function used must be in [`SYMBOLS`].
/// A call that giving memory back depends on is marked `cleanup`, and no fault is injected into it.
/// One marked `unchecked` gives the status itself.
macro_rules! call {
    (unchecked $function:ident($($argument:expr),* $(,)?)) => {
        $crate::foreign::bound!($crate::driver::LIBCUDA, cudarc::driver::sys; $function($($argument),*))
    };
    (cleanup $function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::check(stringify!($function), call!(unchecked $function($($argument),*)))
    };
    ($function:ident($($argument:expr),* $(,)?)) => {
        match $crate::driver::HEALTH.site(stringify!($function)) {
            Ok(()) => call!(cleanup $function($($argument),*)),
            failure => failure,
        }
    };
}
pub(crate) use call;

pub(crate) struct Libcuda(OnceCell<Library>);
pub(crate) static LIBCUDA: Libcuda = Libcuda(OnceCell::new());

impl Libcuda {
    pub fn library(&self) -> &Library {
        self.0.get().expect("the driver was opened")
    }
}

#[rustfmt::skip]
const SYMBOLS: &[&str] = &[
    "cuCtxPopCurrent_v2", "cuCtxPushCurrent_v2", "cuDeviceGet", "cuDeviceGetAttribute",
    "cuDeviceGetCount", "cuDeviceGetName", "cuDevicePrimaryCtxRetain", "cuDeviceTotalMem_v2",
    "cuDriverGetVersion", "cuFuncGetAttribute", "cuFuncSetAttribute", "cuGetErrorString", "cuInit",
    "cuLaunchKernel", "cuMemAllocFromPoolAsync", "cuMemAlloc_v2", "cuMemFreeAsync", "cuMemFreeHost",
    "cuMemGetInfo_v2", "cuMemHostAlloc", "cuMemPoolCreate", "cuMemPoolGetAttribute",
    "cuMemPoolSetAttribute", "cuMemPoolTrimTo", "cuMemcpyDtoHAsync_v2", "cuMemcpyHtoDAsync_v2",
    "cuMemsetD8Async", "cuModuleGetFunction", "cuModuleLoadData", "cuModuleUnload",
    "cuStreamCreate", "cuStreamQuery", "cuStreamSynchronize", "cuStreamWaitEvent", "cuEventCreate",
    "cuEventRecord", "cuMemHostRegister_v2", "cuMemHostUnregister", "cuMemcpy2DAsync_v2",
    "cuMemFree_v2", "cuModuleGetGlobal_v2", "cuStreamBeginCapture_v2", "cuStreamEndCapture",
    "cuGraphInstantiateWithFlags", "cuGraphLaunch", "cuGraphDestroy", "cuGraphExecDestroy",
];

/// From CUDA 12.4.
const LATER_SYMBOLS: &[&str] = &["cuFuncGetParamInfo"];

/// In the driver's notation: 1000 times the major version plus 10 times the minor.
const OLDEST_VERSION: i32 = 12_000;

pub struct Driver {
    version: i32,
    device_count: usize,
    process: u32,
    pub(crate) has_parameter_info: bool,
}

pub struct DeviceInfo {
    pub(crate) handle: sys::CUdevice,
    pub model: String,
    pub total_memory: u64,
    /// The compute capability, as in `sm_90`.
    pub architecture: i32,
}

/// After a fatal error the driver refuses all work in this process.
pub(crate) static HEALTH: Health = Health::new();

/// Starts the driver at the first call. [`Error::Unavailable`] says why there is no usable GPU.
pub fn driver() -> Result<&'static Driver> {
    static DRIVER: OnceCell<Result<Driver>> = OnceCell::new();
    let driver = DRIVER.get_or_init(start).as_ref().map_err(Error::clone)?;
    if driver.process != std::process::id() {
        return Err(Error::Fork);
    }
    Ok(driver)
}

fn start() -> Result<Driver> {
    let unavailable = |reason: String| Err(Error::Unavailable(reason));
    let Ok(library) = LIBCUDA.0.get_or_try_init(|| Library::open(Path::new("libcuda.so.1"))) else {
        return unavailable("the NVIDIA driver (libcuda.so.1) is not installed".to_owned());
    };
    let mut version = 0;
    if library.lacks(&["cuDriverGetVersion"]).is_none() {
        // SAFETY: the symbol exists, and the pointer is to a local.
        unsafe { invoke!(library, sys::cuDriverGetVersion(&mut version)) };
    }
    let lacking = library.lacks(SYMBOLS);
    if version < OLDEST_VERSION || lacking.is_some() {
        return unavailable(format!(
            "the NVIDIA driver runs CUDA {}{}, and gpuvec needs CUDA 12.0 (driver 525) or later",
            release(version),
            lacking.map_or(String::new(), |symbol| format!(" and lacks {symbol}")),
        ));
    }
    let mut count = 0;
    // SAFETY: the symbols exist, and the pointer is to a local.
    let started = unsafe {
        HEALTH.site("cuInit").and_then(|()| {
            let status = call!(unchecked cuInit(0));
            _ = START_STATUS.set(status.0);
            check("cuInit", status)?;
            call!(cuDeviceGetCount(&mut count))
        })
    };
    match started {
        Err(Error::Device { detail, .. }) => unavailable(format!("CUDA did not start: {detail}")),
        Err(error) => unavailable(format!("CUDA did not start: {error}")),
        Ok(()) if count == 0 => unavailable("the NVIDIA driver sees no GPU".to_owned()),
        Ok(()) => Ok(Driver {
            version,
            device_count: count as usize,
            process: std::process::id(),
            has_parameter_info: library.lacks(LATER_SYMBOLS).is_none(),
        }),
    }
}

/// What `cuInit` returned.
static START_STATUS: OnceCell<i32> = OnceCell::new();

/// What to do when [`driver`] is unavailable.
pub fn remedy() -> &'static str {
    match START_STATUS.get() {
        None | Some(0 | 100) if is_wsl() => {
            "Under WSL2, install NVIDIA's driver in Windows, and none in Linux. Then run \
             `wsl --update` and `wsl --shutdown`, and see whether `nvidia-smi` lists a GPU."
        }
        None => {
            "Install NVIDIA's driver, 525 or later, and reboot:\n  \
             sudo ubuntu-drivers install                  # Ubuntu\n  \
             sudo apt-get install nvidia-driver libcuda1  # Debian, from non-free\n\
             A container needs `docker run --gpus all` instead."
        }
        Some(0 | 100) => {
            "See whether `nvidia-smi` lists a GPU, and whether CUDA_VISIBLE_DEVICES hides it. On a \
             cluster, ask the scheduler for one."
        }
        Some(2) => "CUDA reserves much address space. Run `ulimit -v unlimited` before R.",
        Some(34) => "That is the toolkit's stub. Take its `stubs` folder off LD_LIBRARY_PATH.",
        Some(802) => "Start the fabric manager: `sudo systemctl start nvidia-fabricmanager`.",
        Some(803 | 804) => {
            "The library does not match the driver in the kernel. Take any `compat` folder off \
             LD_LIBRARY_PATH, or reboot if the driver was upgraded."
        }
        Some(_) => "Run `nvidia-smi` to see the state of the driver.",
    }
}

fn is_wsl() -> bool {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease");
    release.is_ok_and(|release| release.to_ascii_lowercase().contains("microsoft"))
}

/// The driver's library, even if it did not start. Its name has the driver's own version.
pub fn file() -> Option<PathBuf> {
    LIBCUDA.0.get()?.file_of("cuDriverGetVersion")
}

fn release(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

impl Driver {
    /// The newest release of CUDA that it runs.
    pub fn release(&self) -> String {
        release(self.version)
    }

    /// The process opens each library once, so the choice has to suit all its GPUs.
    pub fn search(&self, places: Places) -> Search {
        let devices = (0..self.device_count).flat_map(|ordinal| self.describe(ordinal));
        Search::new(places, self.version / 1000, devices.map(|x| x.architecture).collect())
    }

    pub fn device_count(&self) -> usize {
        self.device_count
    }

    /// Creates no context, so it takes no memory on the device.
    pub fn describe(&self, ordinal: usize) -> Result<DeviceInfo> {
        if ordinal >= self.device_count {
            return Err(Error::Unavailable(format!(
                "the driver sees {} GPU(s), numbered from 0",
                self.device_count
            )));
        }
        let (mut handle, mut total) = (0, 0);
        let mut name = [0 as c_char; 256];
        // SAFETY: every pointer is to a local, and the last byte of `name` stays zero.
        let model = unsafe {
            call!(cuDeviceGet(&mut handle, ordinal as i32))?;
            call!(cuDeviceTotalMem_v2(&mut total, handle))?;
            call!(cuDeviceGetName(name.as_mut_ptr(), name.len() as i32 - 1, handle))?;
            CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned()
        };
        use CUdevice_attribute::*;
        let major = device_attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = device_attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(DeviceInfo {
            handle,
            model,
            total_memory: total as u64,
            architecture: 10 * major + minor,
        })
    }
}

pub(crate) fn device_attribute(
    device: sys::CUdevice,
    attribute: CUdevice_attribute,
) -> Result<i32> {
    let mut value = 0;
    // SAFETY: the handle came from the driver, and the pointer is to a local.
    unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device)) }?;
    Ok(value)
}

/// After these the process can do no more work with CUDA.
const FATAL: &[CUresult] = {
    use CUresult::*;
    &[
        CUDA_ERROR_ILLEGAL_ADDRESS,
        CUDA_ERROR_LAUNCH_TIMEOUT,
        CUDA_ERROR_ASSERT,
        CUDA_ERROR_HARDWARE_STACK_ERROR,
        CUDA_ERROR_ILLEGAL_INSTRUCTION,
        CUDA_ERROR_MISALIGNED_ADDRESS,
        CUDA_ERROR_INVALID_ADDRESS_SPACE,
        CUDA_ERROR_INVALID_PC,
        CUDA_ERROR_LAUNCH_FAILED,
        CUDA_ERROR_ECC_UNCORRECTABLE,
        CUDA_ERROR_CONTEXT_IS_DESTROYED,
        CUDA_ERROR_NVLINK_UNCORRECTABLE,
        CUDA_ERROR_CONTAINED,
        CUDA_ERROR_TENSOR_MEMORY_LEAK,
        CUDA_ERROR_MPS_CLIENT_TERMINATED,
        CUDA_ERROR_EXTERNAL_DEVICE,
    ]
};

pub(crate) fn check(call: &'static str, status: Code<CUresult>) -> Result<()> {
    if status.is_success() {
        return Ok(());
    }
    if status.0 == CUresult::CUDA_ERROR_OUT_OF_MEMORY as i32 {
        return Err(Error::Refused);
    }
    let fatal = FATAL.iter().any(|known| *known as i32 == status.0);
    Err(HEALTH.failure(call, format!("{} (CUDA error {})", meaning(status.0), status.0), fatal))
}

fn meaning(status: i32) -> String {
    /// cudarc's declaration takes only the statuses that it knows.
    mod sys {
        #[allow(non_snake_case)]
        pub unsafe fn cuGetErrorString(_: i32, _: *mut *const super::c_char) -> super::CUresult {
            unreachable!("only the declaration is used")
        }
    }
    let mut text = std::ptr::null();
    // SAFETY: the driver leaves `text` null or points it at a static string.
    unsafe {
        invoke!(LIBCUDA.library(), sys::cuGetErrorString(status, &mut text));
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
            .to_string_lossy()
            .into()
    }
}
