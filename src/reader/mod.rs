//! The program in a Reader's Pod. It prints one [`page`] of a transcript or of the workspace's changes, and exits.

mod changes;
pub mod page;

use std::{
    fs::File,
    io::{self, BufReader, ErrorKind, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    thread,
    time::{Duration, Instant},
};

use page::{Frame, Page};

use crate::protocol::paths;

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// Ends the page in good order, well before its Reader expires.
const FOLLOW_FOR: Duration = Duration::from_secs(180);

#[derive(Debug, clap::Args)]
pub struct Options {
    /// The name of a transcript's file. Without it, the workspace's changes are printed.
    #[arg(long)]
    transcript: Option<PathBuf>,
    /// The commit that changes are counted from.
    #[arg(long, default_value = "HEAD")]
    base: String,
    /// How many bytes to skip.
    #[arg(long, default_value_t = 0)]
    offset: u64,
    /// Wait at the transcript's end for more.
    #[arg(long)]
    follow: bool,
}

pub fn run(options: Options) -> ExitCode {
    print(&options, Path::new(paths::READ_ONLY_VOLUME), io::stdout().lock())
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn print(options: &Options, volume: &Path, log: impl Write) -> io::Result<()> {
    let mut page = Page::new(log, options.offset);
    let printed = match &options.transcript {
        Some(file) => transcript(&volume.join(paths::TRANSCRIPTS).join(file), options, &mut page),
        None => changes::print(&volume.join(paths::WORKSPACE), &options.base, &mut page).map(|()| Frame::End),
    };
    let last = if page.is_full() { Ok(Frame::More) } else { printed };
    page.frame(&last.unwrap_or_else(|error| Frame::Failed(error.to_string())))
}

/// Returns the page's last frame.
fn transcript(path: &Path, options: &Options, page: &mut Page<impl Write>) -> io::Result<Frame> {
    let (began, mut position) = (Instant::now(), options.offset);
    page.seek_to_start();
    loop {
        // Opened afresh each time, which is when a network file system looks for new data.
        if path.is_file() {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(position))?;
            position += io::copy(&mut BufReader::with_capacity(page::FRAME_BYTES, file), page)?;
        } else if !options.follow {
            return Err(io::Error::new(ErrorKind::NotFound, "the volume has no transcript of this Run"));
        }
        if !options.follow {
            return Ok(Frame::End);
        }
        if began.elapsed() > FOLLOW_FOR {
            return Ok(Frame::More);
        }
        page.idle()?;
        thread::sleep(LOOK_EVERY);
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, process::Command};

    use super::*;

    /// Reads as the plugin does. Returns the bytes and the number of pages.
    fn read(volume: &Path, transcript: Option<&str>) -> Result<(Vec<u8>, usize), String> {
        let mut all = Vec::new();
        for pages in 1.. {
            let (mut log, transcript) = (Vec::new(), transcript.map(Into::into));
            let options = Options { transcript, base: "HEAD".into(), offset: all.len() as u64, follow: false };
            print(&options, volume, &mut log).unwrap();
            assert!(log.len() < 9 << 20, "the kubelet would soon rotate a log of {} bytes", log.len());
            for line in String::from_utf8(log).unwrap().lines() {
                match Frame::decode(line).unwrap() {
                    Frame::Data { offset, bytes } => {
                        assert_eq!(offset, all.len() as u64);
                        all.extend(bytes);
                    }
                    Frame::End => return Ok((all, pages)),
                    Frame::Failed(why) => return Err(why),
                    Frame::More | Frame::Idle => {}
                }
            }
        }
        unreachable!()
    }

    fn volume(files: &[(&str, &[u8])]) -> tempfile::TempDir {
        let volume = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = volume.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        volume
    }

    #[test]
    fn pages_join_up_to_the_whole_transcript() {
        let (mut rng, mut bytes) = (fastrand::Rng::with_seed(1), vec![0; 7 << 20]);
        rng.fill(&mut bytes);
        let volume = volume(&[("transcripts/long", &bytes)]);
        assert!(read(volume.path(), Some("long")) == Ok((bytes, 2)));
        assert!(read(volume.path(), Some("other")).unwrap_err().contains("no transcript"));
    }

    #[test]
    fn without_a_repository_every_file_is_new() {
        let volume = volume(&[("workspace/a/note", b"one\ntwo"), ("workspace/blob", b"\0")]);
        let expected = "--- /dev/null\n+++ b/a/note\n@@ -0,0 +1,2 @@\n+one\n+two\n\\ No newline at end of file\n\
                        Binary files /dev/null and b/blob differ\n";
        assert_eq!(read(volume.path(), None), Ok((expected.into(), 1)));
    }

    #[test]
    fn a_repository_shows_changed_and_untracked_files_and_is_left_as_it_was() {
        let volume = volume(&[("workspace/old", b"one\n"), ("workspace/.gitignore", b"junk\n")]);
        let shell = |script: &str| {
            let output = Command::new("sh").args(["-ec", script]).current_dir(volume.path().join("workspace")).output();
            Some(output.unwrap()).filter(|output| output.status.success()).unwrap().stdout
        };
        shell("git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first");
        shell("echo two >old; echo three >new; echo four >junk");
        let before = shell("find .git -type f | sort | xargs cksum");
        let diff = String::from_utf8(read(volume.path(), None).unwrap().0).unwrap();
        assert!(diff.contains("-one\n+two\n") && diff.contains("+three\n") && !diff.contains("four"), "{diff}");
        assert_eq!(shell("find .git -type f | sort | xargs cksum"), before);
    }
}
