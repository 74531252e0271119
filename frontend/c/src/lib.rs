//! C and CUDA C++: a recursive-descent parser, and the checks that build the typed tree as it reads.
//!
//! Each check takes operands that have been checked, and never looks at tokens. If an operand depends on a template's
//! parameters, the check makes a dependent node, and substitution runs it again later. See [`template`].
//!
//! Some code is parsed later than it appears: a body, a default argument, an instance's initialiser. It is kept as a
//! [`Site`], which holds its tokens and its scope.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod ambiguity;
mod asm;
mod class;
mod cursor;
mod decl;
mod expr;
mod host;
mod launch;
mod library;
mod linkage;
mod lookup;
mod mangle;
mod name;
mod print;
mod program;
mod stmt;
mod template;

use std::ops::Deref;

use gpuc_base::{Diagnostic, Span};
use gpuc_frontend_core::Language;
use gpuc_frontend_core::context::{Context, Result};
use gpuc_frontend_core::cpp::{Access, Pragmas, Site, Symbol};
use gpuc_frontend_core::entity::{FunctionId, Label, VariableId};
use gpuc_frontend_core::front_end::FrontEnd;
use gpuc_frontend_core::language_state;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{self, Callable, ScopeId};
use gpuc_frontend_core::token::Mode;
use gpuc_frontend_core::token::{Token, TokenKind};
use gpuc_frontend_core::tree::{Expr, Stmt};
use gpuc_frontend_core::types::{RecordId, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use template::TemplateId;

pub use library::{export_from_library, load_from_library};
pub use linkage::{function_symbol, variable_symbol};
pub use print::write_type_name;
pub use program::lambda_captures;

pub const FRONT_END: FrontEnd =
    FrontEnd { new_state: |_| Box::new(State::default()), declarations, statements, check_deferred };

language_state!(State, Mode::C, c, c_mut);

/// What lasts from one stretch of C to the next.
#[derive(Default)]
struct State<'a> {
    body: BodyState<'a>,
    pragmas: Pragmas,
    /// What each `#pragma pack(push)` saved, with its name.
    pushed_packs: Vec<(Option<Name>, Option<u32>)>,
    /// C's functions and variables with linkage, which a block may declare before the file does.
    externals: FxHashMap<Name, scope::Symbol<'a>>,
    /// Where each record declares each field.
    field_names: FxHashMap<(RecordId<'a>, Name), Span>,
    /// The variables of structured bindings, which are held as references, with the types that `decltype` gives.
    part_names: FxHashMap<VariableId<'a>, Type>,
    /// The access of the members that are neither public nor functions.
    restricted: FxHashMap<(RecordId<'a>, Name), Access>,
    /// The access of the functions that a using-declaration brings into a class.
    brought: FxHashMap<(RecordId<'a>, Callable<'a>), Access>,
    /// The function or template whose signature is being checked, for the sake of its friendships.
    accessor: Option<Callable<'a>>,
    /// Access is not checked, as in an explicit instantiation.
    skips_access: bool,
    /// The function whose outermost block each of these scopes is.
    function_scopes: FxHashMap<ScopeId, FunctionId<'a>>,
    static_homes: FxHashMap<VariableId<'a>, linkage::StaticHome>,
    /// The friend functions that each class declares, which argument-dependent lookup finds.
    friends: FxHashMap<(RecordId<'a>, Name), Vec<Callable<'a>>>,
    /// The same functions by their namespace, where only a later declaration finds them.
    hidden_friends: FxHashMap<(ScopeId, Name), Vec<Callable<'a>>>,
    /// The functions that a block declares. Such a name gets no argument-dependent lookup.
    block_functions: FxHashSet<(ScopeId, Name)>,
    closures: FxHashMap<RecordId<'a>, class::Closure<'a>>,
    virtuals: class::Virtuals<'a>,
    /// The name of the function for each operator's sign.
    operator_names: Vec<Name>,
    /// The last expression that was a name or a member access, with the type that `decltype` gives for it.
    last_named: Option<(Expr<'a>, Type)>,
    last_id: Option<name::LastId<'a>>,
    /// Braces are only being tried for overload resolution, which ignores narrowing.
    allows_narrowing: bool,
    /// How often an expression has used `this`.
    uses_of_this: u32,
    library: library::Loaded,
    host: host::State<'a>,
    program: program::State<'a>,
    /// The kept diagnostics of each declaration that was skipped because it could not be parsed.
    kept_diagnostics: Vec<Vec<Diagnostic>>,

    templates: template::Templates<'a>,
    template_names: FxHashSet<Name>,
    packs: template::Packs,
    has_packs: bool,
    has_concepts: bool,
    /// A constraint is being parsed. See `template::constraint`.
    holds_names: bool,
    /// Errors are failures of a substitution. See `template::outcome`.
    is_substituting: bool,
    /// How many errors there have been that no substitution may hide.
    hard_errors: u32,
    /// How many diagnostics there were after the last of those.
    hard_end: usize,
    rejection: template::Rejection<'a>,
    /// Candidates are being tried again, to say in a message why each failed.
    explains: bool,
    /// How many leading parameters of the guide that is being deduced are its class's. Those never forward.
    class_params: usize,
    /// That number, for each guide that a constructor implies.
    guide_params: FxHashMap<TemplateId, usize>,
    /// The bases and fields of each class template without constructors.
    aggregate_parts: FxHashMap<TemplateId, Vec<(Name, Type)>>,
    /// How many instantiated functions lead to each one.
    body_depths: FxHashMap<FunctionId<'a>, u32>,
    /// Where each instantiated function was first needed.
    first_uses: FxHashMap<FunctionId<'a>, Span>,
    /// The static variables of constructors and destructors that are compiled once for each place of their class, by
    /// the function and the place of the declaration.
    shared_statics: FxHashMap<(FunctionId<'a>, *const Token), VariableId<'a>>,
    /// The offsets that pointers to members have assumed for fields of classes that are still being defined.
    assumed_offsets: Vec<(RecordId<'a>, gpuc_frontend_core::types::Field)>,
    /// A definition from outside a class template is being read for one of its instances.
    reads_outer_member: bool,
    instantiated_classes: Vec<RecordId<'a>>,
    /// The last declaration has been read, so a template that has no definition now will never have one.
    is_finished: bool,
    /// While a deferred body that is no template's is checked, its position among the bindings.
    point_of_use: Option<u32>,
}

/// What C adds to the frame of the function that is being checked.
#[derive(Default)]
struct BodyState<'a> {
    this: Option<Expr<'a>>,
    switch: Option<Cases>,
    /// For each variable with a destructor: the position of the first statement in its scope, and the destructor's
    /// call.
    guards: Vec<(usize, Expr<'a>)>,
    objects: stmt::Objects,
    /// The parser is inside `sizeof`, `decltype` or host code, where anything may be named.
    is_unevaluated: bool,
    /// The parser is inside `decltype`, where a call's result may be incomplete.
    is_in_decltype: bool,
    /// The class of the lambda whose body this is.
    closure: Option<RecordId<'a>>,
    /// The object that is about to be constructed is a base.
    derived: Option<class::Subobject<'a>>,
    /// Where the object of this constructor or destructor lies, if it is a base with virtual bases.
    placement: Option<class::Placement<'a>>,
    /// A defaulted constructor is only being tried, so default member initialisers are left unread.
    skips_defaults: bool,
    /// The outermost call or construction whose default argument or default member initialiser is being read.
    call_site: Option<Span>,
    /// The function's result as it was declared, once a `return` has replaced its placeholder.
    placeholder: Option<Type>,
    /// The call of each local object's destructor.
    cleanups: Vec<(gpuc_frontend_core::entity::VariableId<'a>, Expr<'a>)>,
    has_returned: bool,
    /// The scope of the `if`, loop or `switch` whose inner statement is being parsed.
    controlling_scope: Option<gpuc_frontend_core::scope::ScopeId>,
}

struct Cases {
    ty: Type,
    /// How many objects were declared before the `switch`.
    objects: u32,
    /// The case ranges, keyed by their first values.
    ranges: std::collections::BTreeMap<i128, (i128, Label, Span)>,
    default: Option<(Label, Span)>,
}

struct Parser<'c, 'a> {
    cx: &'c mut Context<'a>,
    tokens: &'a [Token],
    at: usize,
    /// The current token. It is `tokens[at]`, or the second half of a `>>`.
    token: Token,
    cpp: bool,
    is_library: bool,
    /// The parser is in a template argument list, where `>` ends the expression.
    in_angles: bool,
    /// Inside `extern "C"`.
    has_c_linkage: bool,
    /// The body of the library function whose head is being read.
    library_body: Option<&'static gpuc_stdlib::Item>,
    /// The greatest name that is a keyword.
    last_keyword: Name,
    /// The parameters of the template that is being declared.
    header: template::OpenHeader<'a>,
    /// The parser is among parameters where `auto` adds a parameter to that template.
    invents_params: bool,
    /// The name that is being parsed follows `typename`.
    follows_typename: bool,
    /// The specifiers that are being parsed must have a type, so a class's name does not start a constructor.
    needs_type: bool,
    /// The dependence of the construct that is being parsed, so far. See `template::dependence`.
    dependence: template::Dependence,
    /// A parameter or a member of the template has been named since the innermost `decltype` began.
    has_named_template: bool,
    /// The dependent expression that a substitution is checking again.
    rebuilt: Option<Type>,
}

impl<'a> Deref for Parser<'_, 'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        self.cx
    }
}

const NO_TOKENS: &[Token] = &[Token {
    kind: TokenKind::End,
    mode: gpuc_frontend_core::token::Mode::C,
    flags: 0,
    name: n::EMPTY,
    span: Span::NONE,
}];

impl<'c, 'a> Parser<'c, 'a> {
    fn new(cx: &'c mut Context<'a>, tokens: &'a [Token]) -> Self {
        let is_library = cx.in_library();
        let cpp = is_library || cx.request.language == Language::Cuda;
        let last_keyword = match cpp {
            true if cx.request.standard >= 20 => n::REQUIRES,
            true => n::XOR_EQ_WORD,
            false => n::PRAGMA_OPERATOR,
        };
        let mut parser = Parser {
            cx,
            tokens,
            at: 0,
            token: tokens[0],
            cpp,
            is_library,
            in_angles: false,
            has_c_linkage: false,
            library_body: None,
            last_keyword,
            header: Default::default(),
            invents_params: false,
            follows_typename: false,
            needs_type: false,
            dependence: Default::default(),
            has_named_template: false,
            rebuilt: None,
        };
        parser.seek(0);
        parser
    }

    /// Captures the current token and scope for later parsing. The site sees only what has been declared so far.
    fn site(&self) -> Site<'a> {
        let point_of_definition = self.scopes.point_of_definition.min(self.scopes.position());
        let point_in_blocks = (self.scopes.position(), self.scope);
        Site { tokens: self.rest(), scope: self.scope, point_of_definition, point_in_blocks, pragmas: self.c().pragmas }
    }

    /// Runs `read` at another site, and then comes back.
    fn visit<R>(&mut self, site: Site<'a>, read: impl FnOnce(&mut Parser<'_, 'a>) -> R) -> R {
        let outer = (
            std::mem::replace(&mut self.cx.scope, site.scope),
            std::mem::replace(&mut self.cx.scopes.point_of_definition, site.point_of_definition),
            std::mem::replace(&mut self.cx.c_mut().pragmas, site.pragmas),
            std::mem::replace(&mut self.cx.scopes.point_in_blocks, site.point_in_blocks),
        );
        self.cx.c_mut().last_id = None;
        self.note_contraction();
        let result = gpuc_base::with_stack(|| read(&mut Parser::new(self.cx, site.tokens)));
        (self.cx.scope, self.cx.scopes.point_of_definition, self.cx.c_mut().pragmas, self.cx.scopes.point_in_blocks) =
            outer;
        self.cx.c_mut().last_id = None;
        result
    }

    /// As [`Self::visit`], outside any function or substitution, and with no nesting counted.
    fn visit_outside<R>(&mut self, site: Site<'a>, read: impl FnOnce(&mut Parser<'_, 'a>) -> R) -> R {
        let outer = (std::mem::take(&mut self.cx.frame), std::mem::take(&mut self.cx.c_mut().body));
        let state = self.cx.c_mut();
        let modes = (
            std::mem::take(&mut state.is_substituting),
            std::mem::take(&mut state.holds_names),
            std::mem::take(&mut state.skips_access),
            std::mem::take(&mut state.allows_narrowing),
            std::mem::take(&mut state.reads_outer_member),
        );
        let context =
            (state.accessor.take(), std::mem::take(&mut state.packs), std::mem::take(&mut state.class_params));
        let depth = self.cx.suspend_nesting();
        let result = self.visit(site, read);
        self.cx.resume_nesting(depth);
        (self.cx.frame, self.cx.c_mut().body) = outer;
        let state = self.cx.c_mut();
        (
            state.is_substituting,
            state.holds_names,
            state.skips_access,
            state.allows_narrowing,
            state.reads_outer_member,
        ) = modes;
        (state.accessor, state.packs, state.class_params) = context;
        result
    }

    fn within<R>(&mut self, scope: ScopeId, read: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.cx.scope, scope);
        let result = read(self);
        self.cx.scope = outer;
        result
    }

    fn in_new_scope<R>(&mut self, read: impl FnOnce(&mut Self) -> R) -> R {
        let inner = self.cx.new_scope(scope::ScopeKind::Block, self.cx.scope);
        self.within(inner, read)
    }

    /// Whether declarations with no execution space belong to the host.
    fn has_host(&self) -> bool {
        self.cpp && !self.is_library && !self.request.device_by_default
    }
}

/// Parses a whole file, or a stretch at the top level.
fn declarations<'a>(cx: &mut Context<'a>, tokens: &'a [Token]) {
    Parser::new(cx, tokens).declarations_until(n::EMPTY);
}

/// Parses a stretch inside a function's body.
fn statements<'a>(cx: &mut Context<'a>, tokens: &'a [Token], out: &mut Vec<Stmt<'a>>) {
    let mut parser = Parser::new(cx, tokens);
    let _ = parser.guarded(out, |parser, out| {
        parser.statements_until(n::EMPTY, out);
        Ok(())
    });
}

/// Calls the best of these functions and templates, by C++'s rules.
pub fn call<'a>(
    cx: &mut Context<'a>,
    callables: &'a [Callable<'a>],
    args: &[Expr<'a>],
    span: Span,
) -> Result<Expr<'a>> {
    let mut parser = Parser::new(cx, NO_TOKENS);
    let name = callables.first().map_or(n::EMPTY, |&first| parser.callable_name(first));
    parser.call_overloads(&expr::Overloads::of(name, callables), args, span)
}

fn check_deferred<'a>(cx: &mut Context<'a>, function: FunctionId<'a>) {
    Parser::new(cx, NO_TOKENS).check_deferred(function);
}

/// Does the work that is left after the last declaration, and returns the symbol of each requested entry, or
/// of each thing that the host's half of a program names.
pub fn finish(cx: &mut Context) -> Vec<Option<String>> {
    let mut parser = Parser::new(cx, NO_TOKENS);
    if !parser.cpp {
        parser.cx.c_mut().is_finished = true;
        return vec![None; parser.request.entries.len()];
    }
    parser.cx.c_mut().is_finished = true;
    for class in std::mem::take(&mut parser.cx.c_mut().instantiated_classes) {
        parser.export_members(class);
    }
    let symbols = match parser.request.host {
        Some(host) => parser.device_symbols(host),
        None => {
            parser.find_launches();
            parser.warn_of_no_instance();
            parser.request.entries.iter().map(|entry| parser.entry_symbol(entry)).collect()
        }
    };
    parser.check_unused_bodies();
    symbols
}
