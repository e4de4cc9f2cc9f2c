//! Opens a database at one moment of its life, whoever is writing to it.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};
use rustix::fs::{Access, access};
use url::Url;

use crate::error::{Error, Result};
use crate::sys::{FileVersion, Stream};

const WAL_MODE: (usize, u8) = (18, 2);

/// How to open one database. In WAL mode even a reader needs `-wal` and `-shm` files beside it.
pub(super) struct Snapshot {
    address: Url,
    flags: OpenFlags,
    /// Set where those files cannot be made, so that no lock keeps a writer from the pages.
    unlocked: Option<FileVersion>,
}

impl Snapshot {
    /// `head` is the start of the file at `path`.
    pub(super) fn of(path: &Path, head: &[u8]) -> Result<Self> {
        let path = path.canonicalize()?;
        let mut address = Url::from_file_path(&path).map_err(|()| io::Error::from(io::ErrorKind::InvalidFilename))?;
        let mut log = path.clone().into_os_string();
        log.push("-wal");
        let (mut flags, mut unlocked) = (OpenFlags::SQLITE_OPEN_READ_ONLY, None);
        if head.get(WAL_MODE.0) == Some(&WAL_MODE.1) && !PathBuf::from(log).exists() {
            if path.ancestors().take(2).all(|place| access(place, Access::WRITE_OK).is_ok()) {
                // Only a connection that may write takes the two files away when it is the last to close.
                flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
            } else {
                address.set_query(Some("immutable=1"));
                unlocked = Stream::open(&path)?.version();
            }
        }
        Ok(Self { address, flags, unlocked })
    }

    /// A connection that cannot write, and whose statements all see the same data.
    pub(super) fn open(&self, max_size: usize) -> rusqlite::Result<Connection> {
        let database = Connection::open_with_flags(self.address.as_str(), self.flags | OpenFlags::SQLITE_OPEN_URI)?;
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        // The limit also applies to the schema, which must be read whatever --max-record says.
        database.set_limit(Limit::SQLITE_LIMIT_LENGTH, max_size.max(1 << 16).try_into().unwrap_or(i32::MAX))?;
        database.execute_batch("PRAGMA query_only = ON; BEGIN")?;
        Ok(database)
    }

    /// Fails if what was read may be a mixture of two moments.
    pub(super) fn check(&self) -> Result<()> {
        self.unlocked.iter().try_for_each(FileVersion::check).map_err(|_| {
            Error::new("the database changed while it was read; locking it needs write access to it and its folder")
        })
    }
}
