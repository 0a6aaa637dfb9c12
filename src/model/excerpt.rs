//! Shortens an old and a new value so that their difference still shows.

/// The most characters of a value that are shown.
const LONGEST: usize = 160;
/// How many of the characters that both share are kept on each side of the difference.
const CONTEXT: usize = 40;
/// The most bytes of a value that a sentence quotes whole.
pub const LONGEST_QUOTED: usize = 200;

/// Both values, whole if both are short, and otherwise cut to where they differ. Redact them first:
/// half a secret cannot be recognised.
pub fn around_difference(old: &str, new: &str) -> [String; 2] {
    let values = [old, new].map(|value| Vec::from_iter(value.chars()));
    if values.iter().all(|value| value.len() <= LONGEST) {
        return [old, new].map(str::to_owned);
    }
    let [a, b] = &values;
    let is_shared = |(x, y): &(&char, &char)| x == y;
    let head = a.iter().zip(b).take_while(is_shared).count();
    let from_the_end = a[head..].iter().rev().zip(b[head..].iter().rev());
    let tail = from_the_end.take_while(is_shared).count();
    let [before, after] = [head, tail].map(|shared| shared.saturating_sub(CONTEXT));
    values.map(|value| {
        let kept = &value[before..value.len() - after];
        let mut text = String::from_iter((before > 0).then_some('…'));
        if kept.len() > LONGEST {
            text.extend(&kept[..LONGEST / 2]);
            text.push('…');
            text.extend(&kept[kept.len() - LONGEST / 2..]);
        } else {
            text.extend(kept);
        }
        text.extend((after > 0).then_some('…'));
        text
    })
}

/// The text, with the old and the new value cut wherever it quotes one that is too long to read.
pub fn with_values_cut(text: String, [old, new]: [&str; 2]) -> String {
    if old.len().max(new.len()) <= LONGEST_QUOTED {
        return text;
    }
    let mut pairs = Vec::from_iter([old, new].into_iter().zip(around_difference(old, new)));
    pairs.retain(|(whole, _)| whole.len() > LONGEST_QUOTED);
    // One may hold the other.
    pairs.sort_by_key(|(whole, _)| std::cmp::Reverse(whole.len()));
    (pairs.iter()).fold(text, |text, (whole, cut)| text.replace(whole, cut))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_values_are_cut() {
        assert_eq!(around_difference("a-1", "a-2"), ["a-1", "a-2"]);
        let (long, kept) = ("é".repeat(300), "é".repeat(CONTEXT));
        let [old, new] = ["1", "22"].map(|middle| format!("{long}{middle}{long}"));
        let expected = ["1", "22"].map(|middle| format!("…{kept}{middle}{kept}…"));
        assert_eq!(around_difference(&old, &new), expected);
    }

    #[test]
    fn the_first_and_the_last_difference_always_show() {
        let mut random = fastrand::Rng::with_seed(13);
        for _ in 0..500 {
            let [head, middle, tail] = [(); 3].map(|()| "語".repeat(random.usize(..400)));
            let value = |first, last| format!("{head}{first}{middle}{last}{tail}");
            let [old, new] = around_difference(&value("a", "y"), &value("b", "z"));
            assert!(old.contains('a') && old.contains('y'), "{old}");
            assert!(new.contains('b') && new.contains('z'), "{new}");
            assert!(old.chars().count() <= LONGEST + 3, "{old}");
        }
    }
}
