//! The workspace's changes as a unified diff, made without a write to the volume.

use std::{
    env,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
    process::{self, Command, Stdio},
};

use super::page::FRAME_BYTES;

/// Outside a repository a larger file is only named.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn print(workspace: &Path, base: &str, out: &mut impl Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(FRAME_BYTES, out);
    if workspace.join(".git").is_dir() {
        let scratch = env::temp_dir().join(format!("baton-diff-{}", process::id()));
        let printed = since_commit(workspace, base, &scratch, &mut out);
        printed.and(fs::remove_dir_all(scratch))?;
    } else if workspace.is_dir() {
        all_as_new(workspace, Path::new("b"), &mut out)?;
    }
    out.flush()
}

/// Untracked files are noted in a copy of the index, so that they show too.
fn since_commit(workspace: &Path, base: &str, scratch: &Path, out: &mut impl Write) -> io::Result<()> {
    fs::create_dir_all(scratch.join("objects"))?;
    if let Ok(mut index) = File::open(workspace.join(".git/index")) {
        let mut copy = File::create(scratch.join("index"))?;
        io::copy(&mut index, &mut copy)?;
        // Git compares the contents of any file that is as new as the index.
        copy.set_modified(index.metadata()?.modified()?)?;
    }
    let mut git = |arguments: &[&str]| {
        let mut child = Command::new("git")
            .args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "core.splitIndex=false"])
            .args(arguments)
            .current_dir(workspace)
            .env("GIT_DIR", workspace.join(".git"))
            .env("GIT_INDEX_FILE", scratch.join("index"))
            .env("GIT_OBJECT_DIRECTORY", scratch.join("objects"))
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", workspace.join(".git/objects"))
            .stdout(Stdio::piped())
            .stderr(File::create(scratch.join("errors"))?)
            .spawn()
            .map_err(|error| io::Error::other(format!("the agent's image can't run git: {error}")))?;
        let copied = child.stdout.take().map_or(Ok(0), |mut stdout| io::copy(&mut stdout, out));
        if !child.wait()?.success() {
            return Err(io::Error::other(format!("git failed: {}", fs::read_to_string(scratch.join("errors"))?)));
        }
        copied.map(drop)
    };
    git(&["add", "--intent-to-add", "--ignore-removal", "."])?;
    git(&["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--end-of-options", base, "--"])
}

fn all_as_new(dir: &Path, shown: &Path, out: &mut impl Write) -> io::Result<()> {
    let mut entries = fs::read_dir(dir)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (metadata, shown) = (entry.metadata()?, shown.join(entry.file_name()));
        if metadata.is_dir() {
            all_as_new(&entry.path(), &shown, out)?;
            continue;
        }
        let name = shown.to_string_lossy().replace(char::is_control, "?");
        let is_small = metadata.is_file() && metadata.len() <= MAX_FILE_BYTES;
        let text = is_small.then(|| fs::read_to_string(entry.path()).ok()).flatten();
        match text.filter(|text| !text.contains('\0')) {
            Some(text) => as_new(&name, &text, out)?,
            None => writeln!(out, "Binary files /dev/null and {name} differ")?,
        }
    }
    Ok(())
}

fn as_new(name: &str, text: &str, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "--- /dev/null\n+++ {name}")?;
    if text.is_empty() {
        return Ok(());
    }
    writeln!(out, "@@ -0,0 +1,{} @@", text.lines().count())?;
    text.split_inclusive('\n').try_for_each(|line| write!(out, "+{line}"))?;
    if text.ends_with('\n') { Ok(()) } else { writeln!(out, "\n\\ No newline at end of file") }
}
