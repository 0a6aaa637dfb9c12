use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::model::testing::seeded;
use crate::parse::lines::plain;
use crate::parse::{Channel, Reader};

/// `%` stands for the line's number, in two digits.
const PREFIXES: [&str; 22] = [
    "",
    "    ",
    "\t",
    "> ",
    "> > ",
    "% | ",
    "2025-01-02T03:04:%.1234567Z ",
    "deploy\tRun apply\t2025-01-02T03:04:%.1234567Z ",
    "2025-01-02T03:04:%.123456Z 01E ",
    "2025-01-02 03:04:%,123 ",
    "2025-01-02T03:04:%.123Z [INFO] ",
    "[2025-01-02T03:04:%.123Z] ",
    "03:04:%  ",
    "03:04:%.123 STDERR [net/vpc] terraform: ",
    "Step #2 - \"apply\": ",
    "infra-1  | ",
    "[36minfra_1  |[0m ",
    "Jan  2 03:04:% build7 runner[812]: ",
    "[pod/apply-x7k/main] ",
    "(anything at all) %: ",
    "λ ",
    "I0102 03:04:%.123456 deadbeef% run.go:%] ",
];

const DAMAGE: [fn(&str) -> String; 14] = [
    str::to_owned,
    plain,
    |text| text.replace('\n', "\r\n"),
    |text| text.replace('\n', "\r"),
    // Spaces at the end of a heredoc's line would be a part of its value.
    |text| match text.contains("EOT") {
        true => text.into(),
        false => text.replace('\n', "  \n"),
    },
    |text| text.replace('\x1b', ""),
    |text| text.replace('\x1b', "^["),
    |text| text.replace('\x1b', "\\u001b"),
    |text| text.replace('\x1b', "\u{fffd}"),
    |text| respelt(text, [("│", "â”‚"), ("╷", "â•·"), ("╵", "â•µ")]),
    |text| respelt(text, [("│", "Γöé"), ("╷", "Γò╖"), ("╵", "Γò╡")]),
    |text| plain(text).replace(['│', '╷', '╵'], "?"),
    |text| plain(text).replace(['│', '╷', '╵'], "\u{fffd}\u{fffd}\u{fffd}"),
    |text| respelt(text, [(" \"", " “"), ("\" ", "” "), ("'s", "’s")]),
];

const ENCODINGS: [fn(&str) -> Vec<u8>; 5] = [
    |text| text.into(),
    |text| format!("\u{feff}{text}").into(),
    |text| [b"\x00\x9f\xff\n", text.as_bytes()].concat(),
    |text| utf16(text, u16::to_le_bytes),
    |text| utf16(text, u16::to_be_bytes),
];

fn respelt(text: &str, spellings: [(&str, &str); 3]) -> String {
    (spellings.iter()).fold(text.into(), |text, (old, new)| text.replace(old, new))
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(to_bytes).collect()
}

fn clean_log() -> impl Strategy<Value = String> {
    let errors = prop::collection::vec(select(&[THROTTLED, BAD_INDEX, FINAL_PLAN, SCRIPT]), 1..4);
    (select(&["", PLAN]), errors, any::<bool>()).prop_map(|(plan, errors, in_colour)| {
        let draw = if in_colour { boxed } else { unboxed };
        plan.to_owned() + &errors.into_iter().map(draw).collect::<String>()
    })
}

fn dress(log: &str, prefix: &str) -> String {
    let numbered = |(n, line)| prefix.replace('%', &format!("{:02}", n % 60)) + line + "\n";
    log.lines().enumerate().map(numbered).collect()
}

/// Wraps at spaces, as the engine does, and leaves indented lines alone.
fn wrap(text: &str, width: usize) -> String {
    let options = textwrap::Options::new(width)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let wrapped = |line: &str| match line.starts_with(' ') {
        true => line.to_owned(),
        false => textwrap::fill(line, &options),
    };
    text.lines().map(wrapped).collect::<Vec<_>>().join("\n")
}

/// Bytes that are mostly pieces of real output, and so reach further than noise would.
fn scrambled() -> impl Strategy<Value = Vec<u8>> {
    let list_and_event = "Error: 2 errors occurred:\n* a_b.c: é\n{\"@level\":\"error\"}\n";
    let material = [PLAN, &boxed(BAD_INDEX), FINAL_PLAN, SCRIPT, list_and_event].concat();
    let piece = (0..material.len(), 1..200_usize)
        .prop_map(move |(start, length)| material.bytes().skip(start).take(length).collect());
    let pieces = prop_oneof![4 => piece, 1 => prop::collection::vec(any::<u8>(), 0..8)];
    prop::collection::vec(pieces, 0..20).prop_map(|pieces: Vec<Vec<u8>>| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1, 256))]

    #[test]
    fn a_clean_log_reads_as_the_engines_own_output(log in clean_log()) {
        prop_assert_eq!(in_log(&log), read(Channel::Merged, &log).diagnostics);
    }

    #[test]
    fn dressing_changes_nothing(
        log in clean_log(),
        prefix in select(&PREFIXES),
        damage in 0..DAMAGE.len(),
        encoding in 0..ENCODINGS.len(),
        size in 1..300_usize,
    ) {
        let bytes = ENCODINGS[encoding](&DAMAGE[damage](&dress(&log, prefix)));
        // Terragrunt's prefix names the unit too.
        let read = Log { calls: Vec::new(), ..read_in_pieces(&bytes, size) };
        prop_assert_eq!(read, read_log(log));
    }

    #[test]
    fn wraps_change_nothing(
        error in select(&[THROTTLED, BAD_INDEX, FINAL_PLAN]),
        width in 20..200_usize,
        in_colour: bool,
    ) {
        let draw = if in_colour { boxed } else { unboxed };
        let (summary, rest) = error.split_once('\n').unwrap();
        let by_engine = draw(&format!("{summary}\n{}", wrap(rest, width)));
        prop_assert_eq!(on_stderr(by_engine), in_log(error));
        prop_assert_eq!(in_log(draw(&wrap(error, width))), in_log(error));
    }

    #[test]
    fn any_bytes_read_alike_however_they_arrive(
        bytes in scrambled(),
        channel in select(&[Channel::Stdout, Channel::Stderr, Channel::Merged]),
        size in 1..40_usize,
    ) {
        let (live, log) = (read(channel, &bytes), read_log(&bytes));
        let mut reader = Reader::new(channel);
        bytes.chunks(size).for_each(|piece| reader.feed(piece));
        prop_assert_eq!(&reader.finish(), &live);
        prop_assert_eq!(&read_in_pieces(&bytes, size), &log);
        for error in live.diagnostics.iter().chain(&log.reading.diagnostics) {
            prop_assert!(!error.summary.contains(char::is_control));
            prop_assert!(!error.detail.contains(|c: char| c.is_control() && c != '\n'));
        }
    }
}
