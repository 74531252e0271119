//! Passes over the expressions in a symbol. See [`super::demangle`].

use gpuc_base::with_stack;

use super::demangle::Tree;

const UNARY: [&str; 17] =
    ["ps", "ng", "ad", "de", "co", "nt", "pp", "mm", "sz", "az", "nx", "sp", "sZ", "te", "tw", "dl", "da"];

impl Tree<'_> {
    pub(super) fn expression(&mut self) -> Option<()> {
        self.eat("gs");
        if self.is_at(&["L"]) {
            self.literal().map(drop)
        } else if self.is_at(&["T"]) {
            self.param().map(drop)
        } else if self.is_at_digit() || self.is_at(&["on", "dn"]) {
            self.unresolved_name()
        } else if self.eat("u") {
            self.identifier()?;
            self.until_end(Self::argument).map(drop)
        } else {
            let code = self.take(2)?;
            with_stack(|| self.operands(code))
        }
    }

    fn expressions(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.expression())
    }

    fn operands(&mut self, code: &str) -> Option<()> {
        match code {
            "fp" => self.function_param(),
            "fL" if self.is_at_digit() => {
                self.number()?;
                self.expect("p")?;
                self.function_param()
            }
            "fl" | "fr" | "fL" | "fR" => {
                self.take(2)?;
                self.expressions(if matches!(code, "fl" | "fr") { 1 } else { 2 })
            }
            "sr" => self.qualified_name(),
            "st" | "at" | "ti" => self.ty().map(drop),
            "sc" | "dc" | "cc" | "rc" => self.ty().and_then(|_| self.expression()),
            "cv" | "tl" => {
                self.ty()?;
                if code == "tl" || self.eat("_") {
                    self.until_end(Self::expression).map(drop)
                } else {
                    self.expression()
                }
            }
            "cl" | "il" => self.until_end(Self::expression).map(drop),
            "sP" => self.until_end(Self::argument).map(drop),
            "nw" | "na" => {
                while !self.eat("_") {
                    self.expression()?;
                }
                self.ty()?;
                self.eat("pi");
                self.until_end(Self::expression).map(drop)
            }
            "tr" => Some(()),
            "qu" => self.expressions(3),
            _ if UNARY.contains(&code) => {
                // `pp_` and `mm_` are the prefix forms.
                self.eat("_");
                self.expression()
            }
            _ => self.expressions(2),
        }
    }

    fn function_param(&mut self) -> Option<()> {
        if self.eat("T") {
            return Some(());
        }
        while self.take(1)? != "_" {}
        Some(())
    }

    fn unresolved_name(&mut self) -> Option<()> {
        if self.eat("on") {
            if self.take(2)? == "cv" {
                self.ty()?;
            }
        } else if self.eat("dn") && !self.is_at_digit() {
            self.ty()?;
        } else {
            self.identifier()?;
        }
        self.optional_arguments()
    }

    /// gcc writes the qualifier as a type. clang does so only where it starts with a parameter or a `decltype`, and
    /// otherwise writes plain names that take no numbers, up to an `E`.
    fn qualified_name(&mut self) -> Option<()> {
        if self.is_by_clang && self.is_at_digit() {
            self.until_end(Self::unresolved_name)?;
        } else if self.is_by_clang && self.eat("N") {
            self.ty()?;
            self.until_end(Self::unresolved_name)?;
        } else {
            self.ty()?;
        }
        self.unresolved_name()
    }
}
