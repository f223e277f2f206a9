use crate::storage::*;
use std::os::unix::fs::MetadataExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::fs::chown;
use std::os::unix::fs::symlink;

fn names(folder: &Path) -> Vec<String> {
    files::list(folder).expect("a folder").iter().map(|path| paths::name(path)).collect()
}

#[test]
fn every_hard_link_gets_the_new_contents() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let (first, second) = (folder.path().join("first"), folder.path().join("second"));
    fs::write(&first, "old")?;
    fs::hard_link(&first, &second)?;
    for contents in ["a longer text", "short"] {
        write(&first, contents.as_bytes())?;
        assert_eq!(fs::read_to_string(&second)?, contents);
    }
    assert_eq!(names(folder.path()), ["first", "second"]);
    Ok(())
}

#[test]
fn owner_permissions_and_attributes_stay() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("file");
    fs::write(&path, "old")?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640))?;
    // Only root can give a file away, and only some file systems keep attributes.
    _ = chown(&path, Some(1234), Some(5678));
    _ = xattr::set(&path, "user.tag", b"red");
    let identity = || {
        let about = path.metadata()?;
        anyhow::Ok((about.uid(), about.gid(), about.mode(), xattr::get(&path, "user.tag").ok().flatten()))
    };
    let before = identity()?;
    write(&path, b"new")?;
    assert_eq!((identity()?, fs::read(&path)?), (before, b"new".into()));
    Ok(())
}

#[test]
fn a_dangling_symlink_stays_and_gets_its_file() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("real"))?;
    symlink("second", path("first"))?;
    symlink("real/file", path("second"))?;
    write(&path("first"), b"new")?;
    assert!(path("first").is_symlink() && path("second").is_symlink());
    assert_eq!(fs::read(path("real/file"))?, b"new");

    symlink("gone/file", path("lost"))?;
    symlink("circle", path("circle"))?;
    assert!(write(&path("lost"), b"new").is_err() && write(&path("circle"), b"new").is_err());
    assert!(path("lost").is_symlink() && path("circle").is_symlink());
    Ok(())
}

#[test]
fn nothing_changes_before_the_commit() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("old"), "old")?;
    let mut changes = Changes::default();
    changes.add(&folder.path().join("old"), b"new")?;
    changes.add(&folder.path().join("new"), b"new")?;
    drop(changes);
    assert_eq!(names(folder.path()), ["old"]);
    assert_eq!(fs::read(folder.path().join("old"))?, b"old");
    Ok(())
}
