//! Attributes in gcc's, Microsoft's and the standard's syntax, and CUDA's qualifiers.
//!
//! An attribute that can change a result, a layout or a choice among overloads is honoured or refused. One that cannot
//! is dropped, and one that gpuc does not know gets a warning, as from gcc.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::extensions::{
    HARMLESS, HONOURED, REFUSED, STANDARD, is_listed, only_tunes_speed, without_underscores,
};
use gpuc_frontend_core::limits;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::token::{Token, TokenKind};
use gpuc_frontend_core::types::Type;
use gpuc_middle::{Inline, Space};

use crate::Parser;
use crate::template::{Arg, Args, Env, Form};

/// The attributes that stand before or after a declarator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub align: u32,
    pub is_packed: bool,
    /// `[[no_unique_address]]`: the member may overlap others, as a base does.
    pub may_overlap: bool,
    /// `ms_struct` gives `Windows`, and `gcc_struct` gives `Linux`.
    pub layout: Option<gpuc_base::Abi>,
    pub is_grid_constant: bool,
    pub is_kernel: bool,
    pub is_device: bool,
    pub is_host: bool,
    pub never_returns: bool,
    pub is_managed: bool,
    pub may_be_unused: bool,
    pub space: Option<Space>,
    pub inline: Inline,
    /// The launch bounds. Each is 0 if it is not given.
    pub max_threads: u32,
    pub min_blocks: u32,
    pub max_registers: u32,
    pub max_cluster_blocks: u32,
    pub cluster: [u32; 3],
    /// The kernel must be launched in clusters.
    pub has_clusters: bool,
    /// The attributes whose arguments depend on a template's parameters, as one node.
    pub dependent: Option<Type>,
}

impl<'a> Parser<'_, 'a> {
    pub(crate) fn attributes(&mut self, found: &mut Attributes) -> Result<()> {
        while self.attribute(found)? {}
        Ok(())
    }

    /// Reads one group of attributes or one CUDA qualifier, if it is here.
    #[inline]
    pub(super) fn attribute(&mut self, found: &mut Attributes) -> Result<bool> {
        match self.keyword() {
            word if word.is_among(n::C_ALIGNAS, n::DECLSPEC) || word == n::ALIGNAS => {
                self.keyword_attribute(found).map(|()| true)
            }
            n::LBRACKET if self.peek(1) == n::LBRACKET => self
                .bracketed(n::LBRACKET, n::RBRACKET, |this| {
                    this.bracketed(n::LBRACKET, n::RBRACKET, |this| this.bracketed_attributes(found))
                })
                .map(|()| true),
            _ => Ok(false),
        }
    }

    fn keyword_attribute(&mut self, found: &mut Attributes) -> Result<()> {
        let keyword = self.bump();
        match keyword.name {
            n::ATTRIBUTE => self.parenthesised(|this| this.parenthesised(|this| this.gnu_attributes(found, false))),
            n::DECLSPEC => self.parenthesised(|this| this.gnu_attributes(found, true)),
            n::C_ALIGNAS | n::ALIGNAS | n::ALIGN => self.apply_attribute("aligned", keyword.span, found),
            n::FORCEINLINE => self.apply_attribute("always_inline", keyword.span, found),
            name => self.apply_attribute(self.text(name), keyword.span, found),
        }
    }

    /// Reads the next attribute's name, after any commas, unless the list ends here. A keyword such as `const` counts
    /// as a name.
    fn attribute_name(&mut self, close: Name) -> Result<Option<Token>> {
        while self.eat(n::COMMA) {}
        match self.token.kind {
            _ if self.is(close) => Ok(None),
            TokenKind::Identifier => Ok(Some(self.bump())),
            _ => Err(self.expected("an attribute")),
        }
    }

    fn gnu_attributes(&mut self, found: &mut Attributes, is_microsofts: bool) -> Result<()> {
        while let Some(name) = self.attribute_name(n::RPAREN)? {
            let word = if is_microsofts && self.text(name.name) == "align" { "aligned" } else { self.text(name.name) };
            self.apply_attribute(word, name.span, found)?;
        }
        Ok(())
    }

    /// Parses the attributes in `[[ ]]`.
    fn bracketed_attributes(&mut self, found: &mut Attributes) -> Result<()> {
        let mut common_scope = None;
        if self.eat(n::USING) {
            common_scope = Some(self.expect_name()?);
            self.expect(n::COLON)?;
        }
        while let Some(first) = self.attribute_name(n::RBRACKET)? {
            let (scope, name) = if self.eat(n::SCOPE) { (Some(first), self.bump()) } else { (common_scope, first) };
            let scope = scope.map_or("", |scope| without_underscores(self.text(scope.name)));
            let word = without_underscores(self.text(name.name));
            let span = first.span.to(name.span);
            match (scope, word) {
                // Visual C++ ignores the standard's spelling.
                ("", "no_unique_address") => found.may_overlap = self.options.abi == gpuc_base::Abi::Linux,
                ("gnu", _) | ("msvc", "no_unique_address") => self.apply_attribute(word, span, found)?,
                ("", "maybe_unused") => found.may_be_unused = true,
                ("", "noreturn") => found.never_returns = true,
                ("", "assume") => self.skip_arguments(),
                ("", _) if STANDARD.iter().any(|known| known.0 == word) => self.skip_arguments(),
                ("", _) => self.ignore_attribute(word, span, STANDARD.iter().map(|known| known.0)),
                _ => self.ignore_attribute(&format!("{scope}::{word}"), span, std::iter::empty()),
            }
        }
        Ok(())
    }

    fn skip_arguments(&mut self) {
        if self.is(n::LPAREN) {
            self.skip_group();
        }
    }

    fn ignore_attribute<'w>(&mut self, word: &str, span: Span, known: impl Iterator<Item = &'w str>) {
        self.skip_arguments();
        // A template's tokens are parsed again for each instance, and one warning is enough.
        if self.diagnostics.borrow().as_slice().iter().all(|earlier| earlier.span != span) {
            let message = format!("the attribute `{word}` is unknown, and is ignored");
            self.report(Diagnostic::warning(Code::UnknownName, span, message).likely_name(word, known));
        }
    }

    fn apply_attribute(&mut self, word: &str, span: Span, found: &mut Attributes) -> Result<()> {
        match without_underscores(word) {
            "global" => found.is_kernel = true,
            "device" => found.is_device = true,
            "host" => found.is_host = true,
            "shared" => found.space = Some(Space::Shared),
            "constant" => found.space = Some(Space::Const),
            "managed" => (found.is_managed, found.is_device) = (true, true),
            "grid_constant" => found.is_grid_constant = true,
            "always_inline" => found.inline = Inline::Always,
            "noinline" => found.inline = Inline::Never,
            "unused" => found.may_be_unused = true,
            "packed" => found.is_packed = true,
            "ms_struct" => found.layout = Some(gpuc_base::Abi::Windows),
            "gcc_struct" => found.layout = Some(gpuc_base::Abi::Linux),
            "aligned" if !self.is(n::LPAREN) => found.align = found.align.max(16),
            "cluster_dims" if self.options.arch.target().cluster_blocks == 1 => {
                return self.fail(
                    Code::Architecture,
                    span,
                    format!("clusters need sm_90, and the target is {}", self.options.arch),
                );
            }
            "cluster_dims" if self.peek(1) == n::RPAREN => {
                found.has_clusters = true;
                self.skip_group();
            }
            word @ ("aligned" | "launch_bounds" | "maxnreg" | "cluster_dims") => {
                let mut args = Args::new();
                self.parenthesised(|this| {
                    this.comma_list(n::RPAREN, |this| {
                        this.expanded(
                            |this| this.in_constant(Self::type_or_value),
                            |this, arg, is_open| {
                                args.push(if is_open { this.expansion_of(arg) } else { arg });
                                Ok(())
                            },
                        )
                    })
                })?;
                let word = self.cx.names.intern(word);
                self.numeric_attribute(word, &args, span, found)?;
            }
            "optimize" => {
                let options = &self.tokens[self.at..self.group_end(self.at)];
                if !options.iter().all(|option| only_tunes_speed(self.text(option.name))) {
                    return self.unsupported(
                        span,
                        "the attribute `optimize`, with an option that can change a result, is not supported",
                    );
                }
                self.skip_arguments();
            }
            "noreturn" => found.never_returns = true,
            // A tag changes only symbols, and the host's half of a program finds the device's whatever they are.
            "abi_tag" if self.request.host.is_some() => self.skip_arguments(),
            word if is_listed(HARMLESS, word) => self.skip_arguments(),
            word if is_listed(REFUSED, word) => {
                return self.unsupported(span, &format!("the attribute `{word}` is not supported"));
            }
            word => self.ignore_attribute(word, span, HONOURED.split(' ').chain(HARMLESS.split(' '))),
        }
        Ok(())
    }

    /// Warns of `packed` or an alignment that stands where gcc too ignores it.
    pub(super) fn warn_of_stray_layout(&self, given: &Attributes, span: Span) {
        if given.is_packed || given.align > 0 || given.layout.is_some() {
            let warning = Diagnostic::warning(Code::Misplaced, span, "this attribute does not reach the type here");
            self.report(warning.help("write it after `struct`, or straight after the `}`"));
        }
    }

    /// Applies an attribute whose arguments are constants, or keeps it if they are dependent.
    fn numeric_attribute(&mut self, word: Name, args: &[Arg<'a>], span: Span, found: &mut Attributes) -> Result<()> {
        if self.any_open(args) {
            let earlier = found.dependent.map_or(Arg::Pack(&[]), Arg::Term);
            found.dependent = Some(self.node(Form::Attribute(word), &[&[earlier], args].concat()));
            return Ok(());
        }
        let mut numbers = Vec::new();
        for &arg in args {
            let value = match arg {
                Arg::Type(ty) => self.measure_type(n::ALIGNOF, ty, span)?,
                _ => self.value_of(arg, span).and_then(|value| self.integer_operand(value))?,
            };
            let number = self.integer_value(value)?;
            let is_alignment = self.text(word) == "aligned";
            if is_alignment && (number.count_ones() > 1 || !(0..=limits::ALIGNMENT.into()).contains(&number)) {
                return self.fail(
                    Code::Range,
                    span,
                    format!("an alignment is a power of two, up to {}", limits::ALIGNMENT),
                );
            }
            numbers.push(
                u32::try_from(number)
                    .map_err(|_| self.error(Code::Range, span, format!("{number} is out of range here")))?,
            );
        }
        let three = |default| [0, 1, 2].map(|at| numbers.get(at).copied().unwrap_or(default));
        match self.text(word) {
            "aligned" => found.align = numbers.iter().copied().fold(found.align, u32::max),
            _ if numbers.is_empty() || numbers.len() > 3 => {
                return self.fail(Code::Arguments, span, "this attribute takes one to three numbers");
            }
            "launch_bounds" => [found.max_threads, found.min_blocks, found.max_cluster_blocks] = three(0),
            "maxnreg" => found.max_registers = numbers[0],
            _ => (found.has_clusters, found.cluster) = (true, three(1)),
        }
        Ok(())
    }

    /// Applies the attributes that [`Attributes::dependent`] kept.
    pub(crate) fn instance_attributes(
        &mut self,
        kept: Arg<'a>,
        env: Env<'_, 'a>,
        found: &mut Attributes,
    ) -> Result<()> {
        let Some((Form::Attribute(word), &[earlier, ref args @ ..])) = self.form_of(kept) else { return Ok(()) };
        self.instance_attributes(earlier, env, found)?;
        self.substitute_list(args, env).and_then(|args| self.numeric_attribute(word, &args, env.span, found))
    }
}
