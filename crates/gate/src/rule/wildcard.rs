//! Text in which `*` stands for anything, spaces and slashes too.

#[derive(Debug, Clone)]
pub(crate) struct Wildcard {
    /// The literal text between the stars.
    pieces: Vec<String>,
}

impl Wildcard {
    /// Stands for a literal star in what [`Self::new`] is given. No command can hold it.
    pub const LITERAL_STAR: char = '\0';

    pub fn new(text: &str) -> Self {
        Self { pieces: text.split('*').map(|piece| piece.replace(Self::LITERAL_STAR, "*")).collect() }
    }

    pub fn matches(&self, text: &str) -> bool {
        let [first, middle @ .., last] = self.pieces.as_slice() else { return self.pieces == [text] };
        let inside = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
        let skip = |rest: &'_ str, piece: &String| rest.find(piece.as_str()).map(|at| at + piece.len());
        inside
            .and_then(|inside| middle.iter().try_fold(inside, |rest, piece| Some(&rest[skip(rest, piece)?..])))
            .is_some()
    }
}
