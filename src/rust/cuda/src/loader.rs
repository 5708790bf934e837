//! Finds NVIDIA's shared libraries.
//!
//! cudarc opens a library by its bare name and panics if it or a symbol is missing. So each library
//! is opened here first, by full path where need be, and its symbols are checked.

use std::path::{Path, PathBuf};

use gpuvec_core::{Error, Result};
use libloading::Library;

/// The CUDA releases that gpuvec runs on, best first.
const MAJORS: [i32; 2] = [13, 12];

/// A library of the CUDA toolkit.
pub(crate) struct Component {
    pub title: &'static str,
    /// The file is `lib<stem>.so.<major>`.
    pub stem: &'static str,
    /// How far the library's own major version is behind CUDA's.
    pub lag: i32,
    /// The stems of libraries that this one needs from its own folder, in the order to open them.
    pub companions: &'static [&'static str],
    pub conda_package: &'static str,
    /// Each with its lag.
    pub pip_packages: &'static [(&'static str, i32)],
    pub symbols: &'static [&'static str],
    /// cudarc's handle on the library.
    pub bound: unsafe fn() -> &'static Library,
    /// The library's own major version. Called only once it is open.
    pub major: fn() -> i32,
}

/// Where to look, and for which releases.
#[derive(Clone)]
pub struct Search {
    /// Tried in order, before the system's own search path.
    pub folders: Vec<PathBuf>,
    /// The newest CUDA release that the driver runs.
    pub newest_major: i32,
}

/// Opens a library for the life of the process.
pub(crate) fn open(path: &Path) -> std::result::Result<&'static Library, libloading::Error> {
    // SAFETY: NVIDIA's libraries are built to be opened at run time, and this one is never closed.
    Ok(Box::leak(Box::new(unsafe { Library::new(path) }?)))
}

pub(crate) fn missing_symbol(library: &Library, symbols: &[&'static str]) -> Option<&'static str> {
    // SAFETY: the symbol is only looked up, never called.
    let absent = |name: &&str| unsafe { library.get::<*const ()>(name.as_bytes()) }.is_err();
    symbols.iter().copied().find(absent)
}

impl Search {
    pub(crate) fn load(&self, component: &Component) -> Result<()> {
        let majors = MAJORS.into_iter().filter(|major| *major <= self.newest_major);
        let names: Vec<String> = majors
            .map(|major| format!("lib{}.so.{}", component.stem, major - component.lag))
            .collect();
        let in_folder = |folder: &PathBuf| {
            let present = names.iter().map(|name| folder.join(name)).filter(|path| path.exists());
            present.into_iter().any(|path| {
                component.companions.iter().for_each(|stem| open_companions(folder, stem));
                open(&path).is_ok()
            })
        };
        let on_system_path = |name: &String| open(Path::new(name)).is_ok();
        if !self.folders.iter().any(in_folder) && !names.iter().any(on_system_path) {
            let problem = format!("was not found (looked for {})", names.join(" and "));
            return Err(self.unavailable(component, &problem));
        }

        // SAFETY: a library of a name that cudarc tries is now open, so its search succeeds.
        if let Some(symbol) = missing_symbol(unsafe { (component.bound)() }, component.symbols) {
            return Err(self.unavailable(component, &format!("is too old: it lacks {symbol}")));
        }
        match (component.major)() + component.lag {
            major if MAJORS.contains(&major) && major <= self.newest_major => Ok(()),
            major => Err(self.unavailable(
                component,
                &format!(
                    "on the library path is from CUDA {major}, but gpuvec needs CUDA 12 or later \
                     and the driver runs CUDA {} at most. Take it off the library path",
                    self.newest_major
                ),
            )),
        }
    }

    fn unavailable(&self, component: &Component, problem: &str) -> Error {
        let major = self.newest_major.min(MAJORS[0]);
        let Component { title, conda_package, pip_packages, .. } = component;
        let wheels = pip_packages.iter().map(|(package, lag)| match major {
            12 => format!("{package}-cu12"),
            _ => format!("'{package}=={}.*'", major - lag),
        });
        let wheels = wheels.collect::<Vec<String>>().join(" ");
        Error::Unavailable(format!(
            "{title} {problem}.\nInstall the CUDA {major} toolkit, or only this library with \
             `pip install {wheels}` or `conda install -c conda-forge {conda_package} \
             cuda-version={major}`, and put its folder in GPUVEC_CUDA_PATH."
        ))
    }
}

/// A library finds its companion by name, which works from any folder once that is open.
fn open_companions(folder: &Path, stem: &str) {
    let prefix = format!("lib{stem}.so.");
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            // The main library reports the failure, if this one was needed.
            open(&entry.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ABSENT: Component = Component {
        title: "cuAbsent",
        stem: "gpuvec-absent",
        lag: 0,
        companions: &["gpuvec-absent-too"],
        conda_package: "libabsent",
        pip_packages: &[("nvidia-absent", 0)],
        symbols: &[],
        bound: || unreachable!("the library is never found"),
        major: || unreachable!("the library is never found"),
    };

    fn complaint(newest_major: i32) -> String {
        Search { folders: vec!["/".into()], newest_major }.load(&ABSENT).unwrap_err().to_string()
    }

    #[test]
    fn a_missing_library_is_named_with_how_to_get_it() {
        let message = complaint(13);
        assert!(message.contains("libgpuvec-absent.so.13 and libgpuvec-absent.so.12"));
        assert!(message.contains("pip install 'nvidia-absent==13.*'"));
    }

    #[test]
    fn a_library_is_sought_under_its_own_version() {
        let lagging = Component { lag: 1, pip_packages: &[("nvidia-absent", 1)], ..ABSENT };
        let search = Search { folders: Vec::new(), newest_major: 13 };
        let message = search.load(&lagging).unwrap_err().to_string();
        assert!(message.contains("libgpuvec-absent.so.12 and libgpuvec-absent.so.11"));
        assert!(message.contains("'nvidia-absent==12.*'") && message.contains("cuda-version=13"));
    }

    #[test]
    fn a_library_newer_than_the_driver_is_not_sought() {
        let message = complaint(12);
        assert!(message.contains("pip install nvidia-absent-cu12") && !message.contains("13"));
    }
}
