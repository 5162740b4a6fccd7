//! The one syntax tree of RON, JSON and TOML. Error places, hints, edits and completions read it.
//!
//! It accepts any text, and loses none: only white space lies between its tokens. Its nodes are in
//! one list, so no depth of brackets can overflow the stack.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::ops::Range;

use super::{
    syntax::Syntax,
    tokenizer::{Token, TokenKind, tokenize},
};

/// A key with its value, or an element of a list. The first node is the file itself.
///
/// In TOML, each part of a header or of a dotted key is a node inside the part before it. So
/// several nodes may stand for one table.
#[derive(Default)]
pub struct Node<'a> {
    /// The index of the node that it is in, which is an earlier one.
    pub parent: usize,
    pub key: Option<Token<'a>>,
    /// A text, a word, or the opening bracket of a list or a map.
    pub value: Option<Token<'a>>,
    /// From its first token to its last. A TOML header ends before the lines below it.
    pub bytes: Range<usize>,
    /// Whether its key is a part of a TOML `[header]`.
    pub is_in_header: bool,
    /// Whether it is RON's `Some(..)`, which stands for its one child.
    pub is_some: bool,
    /// These two are 0 if there is none.
    first_child: usize,
    next_sibling: usize,
}

pub struct SyntaxTree<'a> {
    pub text: &'a str,
    pub syntax: Syntax,
    pub tokens: Vec<Token<'a>>,
    /// In the order of the text.
    pub nodes: Vec<Node<'a>>,
    /// The byte of the innermost bracket that is still open after the last token.
    pub unclosed: Option<usize>,
}

impl<'a> SyntaxTree<'a> {
    /// Reads the text as its parser does.
    pub fn new(text: &'a str, syntax: Syntax) -> Self {
        Self::up_to(text, syntax, text.len())
    }

    /// Reads only the tokens that start at or before the byte `last`.
    pub(super) fn up_to(text: &'a str, syntax: Syntax, last: usize) -> Self {
        let tokens = tokenize(text, syntax, false).take_while(|token| token.start <= last);
        Builder::default().build(text, syntax, tokens.collect())
    }

    /// Reads text that is being typed, and guesses where open quotes and brackets were meant to close.
    pub fn half_typed(text: &'a str, syntax: Syntax) -> Self {
        let builder = Builder {
            guesses: true,
            ..Builder::default()
        };
        builder.build(text, syntax, tokenize(text, syntax, true).collect())
    }

    /// The indexes of the nodes directly inside a node.
    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let first = Some(self.nodes[node].first_child);
        std::iter::successors(first, |child| Some(self.nodes[*child].next_sibling))
            .take_while(|child| *child != 0)
    }

    /// The tokens that start within `bytes`.
    pub fn tokens_in(&self, bytes: Range<usize>) -> &[Token<'a>] {
        let index = |byte| self.tokens.partition_point(|token| token.start < byte);
        &self.tokens[index(bytes.start)..index(bytes.end.max(bytes.start))]
    }
}

#[derive(Clone, Copy)]
struct OpenBracket {
    at: usize,
    node: usize,
    closer: char,
    /// Whether it holds values, and not keys.
    is_list: bool,
}

#[derive(Default)]
struct Builder<'a> {
    guesses: bool,
    is_ron: bool,
    is_toml: bool,
    nodes: Vec<Node<'a>>,
    open: Vec<OpenBracket>,
    /// The node of the last TOML header, or else the file.
    section: usize,
    /// The node that has been started, and has no value yet.
    current: Option<usize>,
    /// Whether a `.` follows its key, as in TOML's `pity.pet.hard`.
    has_dot: bool,
    expects_value: bool,
    is_in_header: bool,
}

impl<'a> Builder<'a> {
    fn build(
        mut self,
        text: &'a str,
        syntax: Syntax,
        mut tokens: Vec<Token<'a>>,
    ) -> SyntaxTree<'a> {
        self.is_ron = syntax == Syntax::Ron;
        self.is_toml = syntax == Syntax::Toml;
        self.nodes.push(Node::default());
        let mut last_start = 0;
        for index in 0..tokens.len() {
            let start = tokens[index].start;
            if self.is_toml && text[last_start..start].contains('\n') {
                self.end_line();
            }
            last_start = start;
            tokens[index].bracket = self.open.last().map(|open| open.at);
            tokens[index].expects_value = self.expects_value;
            let token = tokens[index];
            match token.kind {
                _ if token.is_trivia() => {}
                TokenKind::Punctuation(symbol) => self.punctuation(symbol, token),
                _ => {
                    let next = tokens[index + 1..].iter().find(|next| !next.is_trivia());
                    // A word that is being typed has nothing to do with the next line.
                    let is_near = |next: &&Token| {
                        !self.guesses || !text[token.end()..next.start].contains('\n')
                    };
                    self.scalar(token, next.filter(is_near).map_or("", |next| next.text));
                }
            }
        }
        let mut nodes = self.nodes;
        for index in (1..nodes.len()).rev() {
            let (earlier, rest) = nodes.split_at_mut(index);
            let node = &mut rest[0];
            let parent = &mut earlier[node.parent];
            node.next_sibling = std::mem::replace(&mut parent.first_child, index);
            if node.is_in_header || !parent.is_in_header {
                parent.bytes.end = parent.bytes.end.max(node.bytes.end);
            }
        }
        SyntaxTree {
            text,
            syntax,
            tokens,
            nodes,
            unclosed: self.open.last().map(|open| open.at),
        }
    }

    fn is_in_list(&self) -> bool {
        self.open.last().is_some_and(|open| open.is_list)
    }

    /// Adds a node that starts with `token`.
    fn add(&mut self, parent: Option<usize>, token: Token) -> usize {
        let container = self.open.last().map_or(self.section, |open| open.node);
        self.nodes.push(Node {
            parent: parent.unwrap_or(container),
            bytes: token.bytes(),
            is_in_header: self.is_in_header,
            ..Node::default()
        });
        if self.is_in_header {
            self.section = self.nodes.len() - 1;
        }
        self.nodes.len() - 1
    }

    fn end_node(&mut self) {
        self.current = None;
        self.has_dot = false;
        self.expects_value = false;
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_in_header) && self.guesses {
            self.open.clear();
        }
        if self.guesses || (self.open.is_empty() && !self.expects_value) {
            self.end_node();
            self.expects_value = self.is_in_list();
        }
    }

    fn punctuation(&mut self, symbol: char, token: Token<'a>) {
        match symbol {
            '(' => self.open_bracket(token, ')'),
            '[' => self.open_bracket(token, ']'),
            '{' => self.open_bracket(token, '}'),
            ')' | ']' | '}' => {
                // A few inner brackets may have been left open.
                let mut nearest = self.open.iter().rev().take(3);
                if let Some(inner) = nearest.position(|open| open.closer == symbol) {
                    let index = self.open.len() - inner - 1;
                    self.nodes[self.open[index].node].bytes.end = token.end();
                    self.open.truncate(index);
                }
                self.end_node();
            }
            ':' | '=' => self.expects_value = self.current.is_some() || !self.guesses,
            ',' => {
                self.end_node();
                self.expects_value = self.is_in_list();
            }
            // The value that is being typed may follow a curly quote.
            _ => self.expects_value &= self.guesses,
        }
    }

    fn open_bracket(&mut self, token: Token<'a>, closer: char) {
        if self.is_toml && closer == ']' && self.open.is_empty() && !self.expects_value {
            self.end_node();
            self.is_in_header = true;
            self.section = 0;
        }
        let node = self.value_node(token);
        let is_list = closer == ']' && (!self.is_toml || token.expects_value);
        if self.is_in_header {
            self.current = Some(node);
        } else {
            self.nodes[node].value = Some(token);
            self.end_node();
        }
        self.expects_value = is_list;
        self.open.push(OpenBracket {
            at: token.start,
            node,
            closer,
            is_list: is_list || self.nodes[node].is_some,
        });
    }

    /// The node whose value `token` is a part of.
    fn value_node(&mut self, token: Token) -> usize {
        let node = match (self.current, &self.open[..]) {
            (Some(node), _) => node,
            (None, []) if !self.is_in_header => self.section,
            // A value in place of a key starts the next element of a list.
            (None, [.., outer, inner]) if self.guesses && outer.is_list && !inner.is_list => {
                self.open.pop();
                self.add(None, token)
            }
            _ => self.add(None, token),
        };
        self.nodes[node].bytes.end = token.end();
        node
    }

    /// Reads a text or a word. `next` is the token after it.
    fn scalar(&mut self, token: Token<'a>, next: &str) {
        let is_word = token.kind == TokenKind::Word;
        // The name of a RON type, as in `Rule(..)`.
        let is_name = || !self.guesses || token.text.chars().all(|c| c.is_ascii_alphabetic());
        if next == "(" && is_word && self.is_ron && is_name() {
            let node = self.value_node(token);
            self.nodes[node].is_some = token.text == "Some";
            self.current = Some(node);
            return;
        }
        let is_in_place_of_key = !self.expects_value && !self.is_in_list();
        let is_key =
            matches!(next, ":" | "=") || (is_in_place_of_key && (self.guesses || self.is_toml));
        if is_key && self.guesses && self.is_in_list() {
            self.open.pop();
        }
        if !is_key || (self.open.is_empty() && !self.is_toml) {
            let node = self.value_node(token);
            self.nodes[node].value = Some(token);
            self.end_node();
        } else if self.is_toml && is_word {
            let mut start = token.start;
            for text in token.text.split('.') {
                self.has_dot |= start > token.start;
                if !text.is_empty() {
                    self.key(Token {
                        text,
                        start,
                        ..token
                    });
                }
                start += text.len() + 1;
            }
        } else {
            self.key(token);
        }
    }

    fn key(&mut self, token: Token<'a>) {
        let node = match self.current {
            // The bracket of a header has started it.
            Some(node) if self.is_in_header && self.nodes[node].key.is_none() => node,
            outer => self.add(outer.filter(|_| self.has_dot), token),
        };
        self.nodes[node].key = Some(token);
        self.nodes[node].bytes.end = token.end();
        self.end_node();
        self.current = Some(node);
    }
}

#[cfg(all(test, feature = "cli"))]
mod tests;
