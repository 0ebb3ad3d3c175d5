//! The languages that have a parser.

use tree_sitter::{Parser, Tree};

use crate::text::extension;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Rust,
    Go,
    Java,
    C,
    Cpp,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match extension(path) {
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            "c" => Self::C,
            // The C++ grammar reads a C header too.
            "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => Self::Cpp,
            _ => return None,
        })
    }

    pub fn parse(self, bytes: &[u8]) -> Option<Tree> {
        let grammar = match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        parser.parse(bytes, None)
    }

    pub fn is_script(self) -> bool {
        self == Self::Python || self.is_javascript()
    }

    /// A statement that fails when it is reached, and leaves the code after it reachable to the compiler.
    pub fn trap(self) -> &'static str {
        match self {
            Self::Python => "raise RuntimeError",
            Self::JavaScript | Self::TypeScript | Self::Tsx => "if (Date.now()) throw new Error();",
            Self::Rust => "if true { panic!() }",
            Self::Go => "if true { panic(0) }",
            Self::Java => "if (true) throw new Error();",
            Self::C | Self::Cpp => "__builtin_trap();",
        }
    }

    pub fn is_javascript(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }
}
