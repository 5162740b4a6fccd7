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

    /// For each node, the length of the longest path from it, or `None` if a path can go on for
    /// ever. An edge has length 1 if `counts` is true for the node that it leaves, and else 0.
    pub(crate) fn longest_paths(&self, counts: &[bool]) -> Vec<Option<u64>> {
        let sources = self.reversed();
        let mut open_edges: Vec<usize> = self.0.iter().map(Vec::len).collect();
        let mut lengths = vec![0; self.len()];
        let mut ready: Vec<usize> = (0..self.len()).filter(|n| open_edges[*n] == 0).collect();
        while let Some(node) = ready.pop() {
            for &(from, _) in &sources.0[node] {
                lengths[from] = lengths[from].max(lengths[node] + u64::from(counts[from]));
                open_edges[from] -= 1;
                if open_edges[from] == 0 {
                    ready.push(from);
                }
            }
        }
        let lengths = lengths.into_iter().zip(open_edges);
        lengths
            .map(|(length, open)| (open == 0).then_some(length))
            .collect()
    }
}
