//! What a file is besides its bytes: permissions, owner, extended attributes and other names.

use std::fs::File;
use std::io;
use std::path::Path;

/// Makes `new` like the file at `old`. Returns whether it can then take that file's place unnoticed.
#[cfg(unix)]
pub fn transfer(old: &Path, new: &File) -> io::Result<bool> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let (wanted, present) = (old.metadata()?, new.metadata()?);
    let same_owner = (wanted.uid(), wanted.gid()) == (present.uid(), present.gid())
        || fchown(new, Some(wanted.uid()), Some(wanted.gid())).is_ok();
    // FAT and some network drives have neither permissions nor attributes to set.
    let same_permissions = wanted.mode() == present.mode() || new.set_permissions(wanted.permissions()).is_ok();
    let same_attributes = copy_attributes(old, new).is_ok();
    Ok(wanted.nlink() == 1 && same_owner && same_permissions && same_attributes)
}

/// Access control lists are among these.
#[cfg(unix)]
fn copy_attributes(old: &Path, new: &File) -> io::Result<()> {
    use xattr::FileExt;
    for name in xattr::list(old).into_iter().flatten() {
        if let Some(value) = xattr::get(old, &name)? {
            new.set_xattr(&name, &value)?;
        }
    }
    Ok(())
}

/// Returns whether `new` can take the place of the file at `old`. It gets the folder's permissions.
#[cfg(windows)]
pub fn transfer(old: &Path, _new: &File) -> io::Result<bool> {
    Ok(winapi_util::file::information(File::open(old)?)?.number_of_links() == 1)
}
