//! Keeps compiled kernels between R processes.
//!
//! A file is named after a SHA-256 of its source and compiler, and holds the SHA-256 of the CUBIN
//! followed by the CUBIN. The cache only saves time, so any failure to use it is ignored.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

const EXTENSION: &str = "kernel";
const CHECKSUM_BYTES: usize = 32;

#[derive(Clone)]
pub(crate) struct DiskCache {
    pub folder: PathBuf,
    pub max_bytes: u64,
}

impl DiskCache {
    fn path(&self, key: &[&str]) -> PathBuf {
        let digest =
            key.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part)).finalize();
        self.folder.join(format!("{digest:x}.{EXTENSION}"))
    }

    pub fn get(&self, key: &[&str]) -> Option<Vec<u8>> {
        let path = self.path(key);
        let bytes = fs::read(&path).ok()?;
        let (checksum, cubin) = bytes.split_at_checked(CHECKSUM_BYTES)?;
        if Sha256::digest(cubin)[..] != *checksum {
            return None;
        }
        // Pruning goes by this time, so kernels in use stay.
        File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Some(cubin.to_vec())
    }

    pub fn put(&self, key: &[&str], cubin: &[u8]) {
        self.write(key, cubin).and_then(|()| self.prune()).ok();
    }

    fn write(&self, key: &[&str], cubin: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(&Sha256::digest(cubin))?;
        file.write_all(cubin)?;
        // A rename, so that another process sees the whole file or none.
        file.persist(self.path(key))?;
        Ok(())
    }

    fn prune(&self) -> io::Result<()> {
        let mut files = Vec::new();
        for path in fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()) {
            if path.extension().is_some_and(|extension| extension == EXTENSION) {
                let metadata = path.metadata()?;
                files.push((metadata.modified()?, metadata.len(), path));
            }
        }
        files.sort();
        let mut total = 0;
        for (_, bytes, path) in files.iter().rev() {
            total += bytes;
            if total > self.max_bytes {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn cache_in(folder: &tempfile::TempDir) -> DiskCache {
        DiskCache { folder: folder.path().join("kernels"), max_bytes: 300 }
    }

    #[test]
    fn returns_what_was_put_under_the_same_key() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder);
        cache.put(&["sm_90", "source"], b"code");
        assert_eq!(cache.get(&["sm_90", "source"]).unwrap(), b"code");
        assert_eq!(cache.get(&["sm_80", "source"]), None);
    }

    #[test]
    fn a_damaged_file_is_a_miss_and_can_be_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder);
        cache.put(&["a"], b"code");
        let whole = fs::read(cache.path(&["a"])).unwrap();
        for kept in [0, 10, whole.len() - 1] {
            fs::write(cache.path(&["a"]), &whole[..kept]).unwrap();
            assert_eq!(cache.get(&["a"]), None);
        }
        cache.put(&["a"], b"code");
        assert_eq!(cache.get(&["a"]).unwrap(), b"code");
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_no_error() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder);
        fs::write(&cache.folder, "a file in the way").unwrap();
        cache.put(&["a"], b"code");
        assert_eq!(cache.get(&["a"]), None);
    }

    #[test]
    fn drops_the_least_recently_used_beyond_its_size() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder);
        for (key, age) in [("a", 200), ("b", 100)] {
            cache.put(&[key], &[0; 100]);
            let then = SystemTime::now() - Duration::from_secs(age);
            File::open(cache.path(&[key])).unwrap().set_modified(then).unwrap();
        }
        cache.get(&["a"]);
        cache.put(&["c"], &[0; 100]);
        assert_eq!(["a", "b", "c"].map(|key| cache.get(&[key]).is_some()), [true, false, true]);
    }
}
