//! A directed graph with a chance on each edge.

/// For each node, the nodes that it leads to, each with its chance.
#[derive(Clone, Default)]
pub(crate) struct Graph(pub(crate) Vec<Vec<(usize, f64)>>);

impl Graph {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn reversed(&self) -> Self {
        let mut sources = vec![Vec::new(); self.len()];
        for (from, edges) in self.0.iter().enumerate() {
            for &(to, chance) in edges {
                sources[to].push((from, chance));
            }
        }
        Self(sources)
    }

    /// Marks `start` and all that it leads to. It does not pass nodes that are already marked.
    ///
    /// Returns the nodes that it marked.
    pub(crate) fn mark_from(&self, start: usize, marks: &mut [bool]) -> Vec<usize> {
        let mut marked = Vec::new();
        let mut waiting = vec![start];
        while let Some(node) = waiting.pop() {
            if !marks[node] {
                marks[node] = true;
                marked.push(node);
                waiting.extend(self.0[node].iter().map(|(to, _)| *to));
            }
        }
        marked
    }

    /// Whether each node can be reached from one of `starts`.
    pub(crate) fn reachable(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut marks = vec![false; self.len()];
        for start in starts {
            self.mark_from(start, &mut marks);
        }
        marks
    }
}
