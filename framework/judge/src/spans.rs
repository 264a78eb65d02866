//! Stretches of time.

use rollcage_core::time::Millis;

/// The end of a span that has not ended.
pub const OPEN: Millis = Millis::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub from: Millis,
    pub to: Millis,
}

impl Span {
    pub fn length(self) -> Millis {
        self.to - self.from
    }
}

/// Spans in order, none touching another.
#[derive(Debug, Clone, Default)]
pub struct Spans(Vec<Span>);

impl Spans {
    /// Opens or closes the last span, to follow a condition through time.
    pub fn track(&mut self, at: Millis, holds: bool) {
        match self.0.last_mut().filter(|last| last.to == OPEN) {
            Some(open) if !holds => open.to = at,
            None if holds => self.0.push(Span { from: at, to: OPEN }),
            _ => {}
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Span> {
        self.0.iter().copied()
    }

    pub fn around(&self, at: Millis) -> Option<Span> {
        self.0.get(self.0.partition_point(|span| span.to <= at)).copied().filter(|span| span.from <= at)
    }

    /// Quick for a span that lies near the end.
    pub fn add(&mut self, span: Span) {
        let later = self.0.split_off(self.0.partition_point(|known| known.to < span.from));
        self.0.extend(later.into_iter().chain([span]).collect::<Self>().0);
    }

    /// The parts of them that lie in `window`.
    pub fn within(&self, window: Span) -> impl Iterator<Item = Span> {
        let candidates = &self.0[self.0.partition_point(|span| span.to <= window.from)..];
        let overlapping = candidates.iter().take_while(move |span| span.from < window.to);
        overlapping.map(move |span| Span { from: span.from.max(window.from), to: span.to.min(window.to) })
    }

    /// How much of `window` they cover.
    pub fn cover(&self, window: Span) -> Millis {
        self.within(window).map(Span::length).sum()
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<T: IntoIterator<Item = Span>>(spans: T) -> Self {
        let mut sorted: Vec<_> = spans.into_iter().collect();
        sorted.sort_unstable();
        let mut merged: Vec<Span> = Vec::new();
        for span in sorted {
            match merged.last_mut() {
                Some(last) if span.from <= last.to => last.to = last.to.max(span.to),
                _ => merged.push(span),
            }
        }
        Self(merged)
    }
}
