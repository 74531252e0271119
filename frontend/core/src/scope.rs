//! Scopes and name lookup, shared by all languages.
//!
//! Scopes form a tree, with the library's scope around the file's. Lookup walks from the current scope outwards. In
//! each scope it tries the scope's own names, and then its imports breadth first: base classes, used namespaces and
//! Pascal units. The library's declarations of a name are parsed when a lookup first asks for that name.
//!
//! Bindings are kept in one list, in the order of declaration, and are never removed. A position in that list therefore
//! identifies a point in the source, which is how a template's body is kept from seeing later declarations.

use gpuc_base::{Code, Diagnostic, Span};
use la_arena::{Arena, Idx};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::context::{Context, Failed, Result};
use crate::cpp::Dependence;
use crate::entity::{FunctionId, VariableId};
use crate::names::{Name, n};
use crate::tree::Expr;
use crate::types::Type;
use crate::{cpp, limits};

pub type ScopeId = Idx<Scope>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    /// A namespace, the file, a Pascal unit or the library.
    Namespace,
    /// The members of this record or enumeration.
    Members(Type),
    /// A template's arguments.
    Template,
    Block,
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// A namespace's name.
    pub name: Name,
    /// Scopes whose names are found here too, in order: base classes, used namespaces and Pascal units.
    pub imports: Vec<ScopeId>,
    /// A bit for each import that is a dependent base class. Bit 31 stands for all imports from position 31 onwards.
    pub dependent_bases: u32,
    /// The scope's names are loaded from the library's index on demand.
    pub is_library: bool,
    /// The scope is an inline namespace, whose names also belong to the namespace around it.
    pub is_inline: bool,
    /// The scope is a Pascal unit, whose names count as declared in the scope that uses it.
    pub is_unit: bool,
    /// The scope is, or lies in, one of kind [`ScopeKind::Template`].
    pub is_templated: bool,
    /// The imports that a `using namespace` has added, each with its position among the bindings.
    pub directives: Vec<(ScopeId, u32)>,
    /// A Bloom filter of the names that are bound here, so that most failing lookups need no hashing.
    filter: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Symbol<'a> {
    Variable(VariableId<'a>),
    /// One function, or overloads.
    Functions(&'a [Callable<'a>]),
    Type(Type),
    /// The name stands for this expression. It is a constant, an enumerator, `threadIdx`, or a field opened by `with`.
    Value(Expr<'a>),
    Namespace(ScopeId),
    /// Something that only C++ can use, such as a class template.
    Cpp(cpp::Symbol<'a>),
    /// Something that only Pascal can use, by its own numbering.
    Pascal(u32),
    /// Something that only PTX can use, by its own numbering.
    Ptx(u32),
    /// The declaration had an error, which has been reported.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callable<'a> {
    Function(FunctionId<'a>),
    Template(cpp::TemplateId),
}

#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub name: Name,
    pub symbol: Symbol<'a>,
    pub span: Span,
    pub scope: ScopeId,
    /// How the name's meaning depends on the parameters of the templates around its scope.
    pub dependence: Dependence,
    /// The binding of the same name and scope that this one replaced.
    replaced: Option<u32>,
}

pub struct Scopes<'a> {
    pub all: Arena<Scope>,
    pub library: ScopeId,
    pub file: ScopeId,
    /// Bindings in the user's namespaces are hidden from this position onwards. It is set while a deferred body, such
    /// as a template's, is parsed.
    pub point_of_definition: u32,
    /// The same for blocks. It applies only to this scope and older ones, since the body's own blocks are newer.
    pub point_in_blocks: (u32, ScopeId),
    bindings: Vec<Binding<'a>>,
    newest: FxHashMap<(ScopeId, Name), u32>,
    /// The spellings in each scope, keyed by their lower case. The index covers `bindings[..folded]`, and is brought up
    /// to date only by Pascal's lookups.
    spellings: FxHashMap<(ScopeId, Name), SmallVec<[Name; 2]>>,
    folded: usize,
    /// The names that have been looked up in the library's global scope, by number. `asked` covers its namespaces.
    asked_globally: Vec<bool>,
    asked: FxHashSet<(ScopeId, Name)>,
}

/// Set in the name under which C keeps a struct's, union's or enumeration's tag.
const TAG: u32 = 1 << 30;

pub fn tag(name: Name) -> Name {
    Name(name.0 | TAG)
}

impl<'a> Scopes<'a> {
    pub(crate) fn new() -> Scopes<'a> {
        let mut all = Arena::with_capacity(64);
        let library = all.alloc(Scope { is_library: true, ..Scope::new(ScopeKind::Namespace, None) });
        let file = all.alloc(Scope::new(ScopeKind::Namespace, Some(library)));
        Scopes {
            all,
            library,
            file,
            point_of_definition: u32::MAX,
            point_in_blocks: (u32::MAX, file),
            bindings: Vec::with_capacity(100),
            newest: FxHashMap::with_capacity_and_hasher(100, Default::default()),
            spellings: FxHashMap::default(),
            folded: 0,
            asked_globally: Vec::new(),
            asked: FxHashSet::default(),
        }
    }

    /// The current position among the bindings. As a point of definition, it hides all later ones.
    pub fn position(&self) -> u32 {
        self.bindings.len() as u32
    }

    pub fn bindings_since(&self, position: u32) -> &[Binding<'a>] {
        &self.bindings[position as usize..]
    }
}

impl Scope {
    fn new(kind: ScopeKind, parent: Option<ScopeId>) -> Scope {
        Scope {
            kind,
            parent,
            name: n::EMPTY,
            imports: Vec::new(),
            dependent_bases: 0,
            is_library: false,
            is_inline: false,
            is_unit: false,
            is_templated: false,
            directives: Vec::new(),
            filter: 0,
        }
    }
}

impl<'a> Context<'a> {
    pub fn new_scope(&mut self, kind: ScopeKind, parent: ScopeId) -> ScopeId {
        let is_templated = kind == ScopeKind::Template || self.scopes.all[parent].is_templated;
        self.scopes.all.alloc(Scope { is_templated, ..Scope::new(kind, Some(parent)) })
    }

    /// Enters a new block. To leave it, set `scope` to the result.
    pub fn open_scope(&mut self) -> ScopeId {
        let inner = self.new_scope(ScopeKind::Block, self.scope);
        std::mem::replace(&mut self.scope, inner)
    }

    /// A scope and those around it, innermost first.
    pub fn scope_chain(&self, from: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(from), |&scope| self.scopes.all[scope].parent)
    }

    /// Whether the current scope is in the library, and not in the user's source.
    #[inline]
    pub fn in_library(&self) -> bool {
        self.scope_chain(self.scope).all(|scope| scope != self.scopes.file)
    }

    /// Binds a name, in place of any binding that it has in that scope.
    pub fn bind(&mut self, scope: ScopeId, name: Name, symbol: Symbol<'a>, span: Span) {
        let replaced = self.scopes.newest.insert((scope, name), self.scopes.bindings.len() as u32);
        let dependence = match symbol {
            _ if !self.scopes.all[scope].is_templated => Dependence::None,
            Symbol::Variable(_) | Symbol::Functions(_) | Symbol::Cpp(cpp::Symbol::Field(_)) => Dependence::MaybeType,
            Symbol::Namespace(_) => Dependence::None,
            _ => Dependence::Type,
        };
        self.scopes.bindings.push(Binding { name, symbol, span, scope, dependence, replaced });
        self.scopes.all[scope].filter |= 1 << (name.0 % 64);
    }

    /// Replaces what [`Self::bind`] has assumed of a name's dependence by what its declaration shows.
    #[inline]
    pub fn set_dependence(&mut self, scope: ScopeId, name: Name, dependence: Dependence) {
        if self.scopes.all[scope].is_templated
            && let Some(&at) = self.scopes.newest.get(&(scope, name))
        {
            self.scopes.bindings[at as usize].dependence = dependence;
        }
    }

    /// Obeys `using namespace` in the current scope.
    pub fn use_namespace(&mut self, used: ScopeId, span: Span) {
        let position = self.scopes.position();
        // The binding gives the directive a position of its own.
        self.bind(self.scope, tag(n::USING), Symbol::Namespace(used), span);
        self.scopes.all[self.scope].imports.push(used);
        self.scopes.all[self.scope].directives.push((used, position));
    }

    /// The position from which on the declarations of a scope are hidden from the code that is being parsed.
    #[inline]
    fn hidden_from(&self, scope: ScopeId) -> u32 {
        let data = &self.scopes.all[scope];
        match data.kind {
            ScopeKind::Namespace if !data.is_library => self.scopes.point_of_definition,
            ScopeKind::Block if scope <= self.scopes.point_in_blocks.1 => self.scopes.point_in_blocks.0,
            _ => u32::MAX,
        }
    }

    /// Binds a name in the current scope, where it must be new.
    pub fn declare(&mut self, name: Name, symbol: Symbol<'a>, span: Span) -> Result<()> {
        match self.bound_in(self.scope, name) {
            Some(first) if !matches!(first.symbol, Symbol::Error) => Err(self.redefinition(name, span, first.span)),
            _ => {
                self.bind(self.scope, name, symbol, span);
                Ok(())
            }
        }
    }

    /// Adds a function to the overloads of this name in a scope, or binds the name if it is new.
    pub fn add_overload(&mut self, scope: ScopeId, name: Name, callable: Callable<'a>, span: Span) -> Result<()> {
        let earlier = match self.bound_in(scope, name) {
            Some(Binding { symbol: Symbol::Functions(earlier), .. }) => earlier,
            None | Some(Binding { symbol: Symbol::Error, .. }) => &[],
            Some(other) => return Err(self.redefinition(name, span, other.span)),
        };
        self.check_room_for_overload(earlier.len(), span)?;
        let all = self.arena.alloc_slice_fill_with(earlier.len() + 1, |at| *earlier.get(at).unwrap_or(&callable));
        self.bind(scope, name, Symbol::Functions(all), span);
        Ok(())
    }

    /// Refuses one more overload of a name that already has `count`, if that is the limit.
    pub fn check_room_for_overload(&self, count: usize, span: Span) -> Result<()> {
        if count >= limits::OVERLOADS {
            return self.fail(Code::Limit, span, format!("a name has {} overloads at most", limits::OVERLOADS));
        }
        Ok(())
    }

    pub fn redefinition(&self, name: Name, span: Span, first: Span) -> Failed {
        let message = format!("`{}` is declared twice", self.text(name));
        self.report(Diagnostic::error(Code::Redefinition, span, message).label(first, "first declared here"))
    }

    /// The binding in this scope itself. Neither its imports nor the library's index is searched.
    #[inline]
    pub fn bound_in(&self, scope: ScopeId, name: Name) -> Option<Binding<'a>> {
        let data = &self.scopes.all[scope];
        if data.filter >> (name.0 % 64) & 1 == 0 {
            return None;
        }
        let mut at = *self.scopes.newest.get(&(scope, name))?;
        let hidden_from = self.hidden_from(scope);
        while at >= hidden_from {
            at = self.scopes.bindings[at as usize].replaced?;
        }
        Some(self.scopes.bindings[at as usize])
    }

    /// As [`Self::bound_in`], after reading the library's declarations of the name.
    #[inline]
    pub fn find_own(&mut self, scope: ScopeId, name: Name) -> Option<Binding<'a>> {
        if self.scopes.all[scope].is_library {
            self.load_from_library(scope, Name(name.0 & !TAG));
        }
        self.bound_in(scope, name)
    }

    /// Reads the library's declarations of a name, the first time that a lookup asks for it.
    #[inline]
    fn load_from_library(&mut self, scope: ScopeId, name: Name) {
        let is_new = if scope == self.scopes.library {
            let asked = &mut self.scopes.asked_globally;
            let at = name.0 as usize;
            if asked.len() <= at {
                asked.resize((at + 1).next_power_of_two().max(512), false);
            }
            !std::mem::replace(&mut asked[at], true)
        } else {
            self.scopes.asked.insert((scope, name))
        };
        if is_new {
            (self.front_ends.load_from_library)(self, scope, name);
        }
    }

    /// The library's functions of this name, without its templates.
    pub fn built_ins_named(&mut self, name: Name) -> Vec<FunctionId<'a>> {
        let Some(Symbol::Functions(all)) = self.find_own(self.scopes.library, name).map(|found| found.symbol) else {
            return Vec::new();
        };
        all.iter().filter_map(|callable| if let Callable::Function(id) = *callable { Some(id) } else { None }).collect()
    }

    /// A scope and all that it imports, each once, nearest first.
    pub fn with_imports(&self, scope: ScopeId) -> SmallVec<[ScopeId; 8]> {
        self.reached_from(scope, |_| |_| true)
    }

    /// As [`Self::with_imports`], but follows only the imports that pass the test which `test_for` returns for their
    /// scope.
    #[inline]
    pub fn reached_from<T: Fn(ScopeId) -> bool>(
        &self,
        scope: ScopeId,
        test_for: impl Fn(ScopeId) -> T,
    ) -> SmallVec<[ScopeId; 8]> {
        let mut found: SmallVec<[ScopeId; 8]> = smallvec::smallvec![scope];
        // A short list is quicker to search than a set is to make.
        let mut later = FxHashSet::default();
        let mut next = 0;
        while let Some(&scope) = found.get(next) {
            let is_followed = test_for(scope);
            let data = &self.scopes.all[scope];
            let hidden = &data.directives[data.directives.partition_point(|it| it.1 < self.hidden_from(scope))..];
            let is_seen = |import| is_followed(import) && hidden.iter().all(|it| it.0 != import);
            for import in data.imports.iter().filter(|&&import| is_seen(import)) {
                if !found[..found.len().min(16)].contains(import) && (found.len() < 16 || later.insert(*import)) {
                    found.push(*import);
                }
            }
            next += 1;
        }
        found
    }

    /// The binding in a scope or in what it imports.
    #[inline]
    pub fn find_in(&mut self, scope: ScopeId, name: Name) -> Option<Binding<'a>> {
        if self.scopes.all[scope].imports.is_empty() {
            return self.find_own(scope, name);
        }
        self.with_imports(scope).into_iter().find_map(|scope| self.find_own(scope, name))
    }

    /// Finds the innermost binding of this exact spelling. Standard C++ does not search dependent base classes, but
    /// code written for Visual C++ expects it to, so gpuc searches them last.
    pub fn lookup(&mut self, name: Name) -> Option<Binding<'a>> {
        let mut last_resort = None;
        self.lookup_strictly(name, &mut last_resort).or(last_resort)
    }

    /// As [`Self::lookup`], but a match in a dependent base class is not returned. It is left in `last_resort`.
    #[inline]
    pub fn lookup_strictly(&mut self, name: Name, last_resort: &mut Option<Binding<'a>>) -> Option<Binding<'a>> {
        let mut next = Some(self.scope);
        let mut used = None::<(Binding<'a>, ScopeId)>;
        while let Some(scope) = next {
            let data = &self.scopes.all[scope];
            let may_have = data.filter >> (name.0 % 64) & 1 != 0 || data.is_library || !data.imports.is_empty();
            next = data.parent;
            if let Some((found, _)) = used.filter(|used| used.1 == scope) {
                return self.find_own(scope, name).or(Some(found));
            }
            let Some(found) = may_have.then(|| self.find_in(scope, name)).flatten() else { continue };
            if found.scope == scope {
                return Some(found);
            }
            let level = self.level_of_import(scope, found.scope);
            if level != scope {
                // Scopes are numbered in order of creation, so the greater id is the inner scope.
                used = used.filter(|used| used.1 >= level).or(Some((found, level)));
            } else if self.scopes.all[scope].dependent_bases == 0 {
                return Some(found);
            } else if let Some(found) = self.outside_dependent_bases(scope, found) {
                return Some(found);
            } else {
                *last_resort = last_resort.or(Some(found));
            }
        }
        None
    }

    /// Where an import's names count as declared. For `using namespace`, that is the nearest namespace around both.
    pub fn level_of_import(&self, scope: ScopeId, import: ScopeId) -> ScopeId {
        let own = &self.scopes.all[scope];
        let other = &self.scopes.all[import];
        let is_built_in_half = other.is_library && own.kind == ScopeKind::Namespace && own.name == other.name;
        if other.kind != ScopeKind::Namespace || other.is_unit || is_built_in_half {
            return scope;
        }
        let is_around = |&outer: &ScopeId| {
            self.scopes.all[outer].kind == ScopeKind::Namespace
                && (outer == self.scopes.file || self.scope_chain(import).any(|it| it == outer))
        };
        self.scope_chain(scope).find(is_around).unwrap_or(scope)
    }

    /// Looks up an inherited name again, in only the non-dependent bases. A base's own name still means that base.
    #[cold]
    fn outside_dependent_bases(&mut self, class: ScopeId, found: Binding<'a>) -> Option<Binding<'a>> {
        if matches!(found.symbol, Symbol::Type(ty) if self.scopes.all[found.scope].kind == ScopeKind::Members(ty)
            && self.as_record(ty).is_some_and(|id| self.records[id].name == found.name))
        {
            return Some(found);
        }
        let Scope { imports, dependent_bases, .. } = &self.scopes.all[class];
        let others = imports.iter().enumerate().filter(|(at, _)| dependent_bases >> at.min(&31) & 1 == 0);
        let others: SmallVec<[ScopeId; 8]> = others.map(|(_, &base)| base).collect();
        others.into_iter().find_map(|base| self.find_in(base, found.name))
    }

    /// Pascal's lookup in one scope, without its imports: the exact spelling first, and then a unique match that
    /// ignores case.
    pub fn find_own_any_case(&mut self, scope: ScopeId, name: Name, span: Span) -> Result<Option<Binding<'a>>> {
        if let Some(exact) = self.find_own(scope, name) {
            return Ok(Some(exact));
        }
        let folded = self.names.folded(name);
        if self.scopes.all[scope].is_library {
            for spelling in gpuc_stdlib::spellings(self.text(folded)) {
                let spelling = self.names.intern_kept(spelling);
                self.load_from_library(scope, spelling);
            }
        }
        self.index_spellings();
        let spellings = self.scopes.spellings.get(&(scope, folded)).into_iter().flatten();
        let mut matches = spellings.filter_map(|&spelling| self.bound_in(scope, spelling));
        match (matches.next(), matches.next()) {
            (Some(first), Some(second)) => Err(self.ambiguous_spelling(name, span, [first, second])),
            (found, _) => Ok(found),
        }
    }

    fn index_spellings(&mut self) {
        for binding in &self.scopes.bindings[self.scopes.folded..] {
            if binding.replaced.is_none() && binding.name.0 & TAG == 0 {
                let key = (binding.scope, self.names.folded(binding.name));
                self.scopes.spellings.entry(key).or_default().push(binding.name);
            }
        }
        self.scopes.folded = self.scopes.bindings.len();
    }

    fn ambiguous_spelling(&self, used: Name, span: Span, [first, second]: [Binding; 2]) -> Failed {
        let [used, one, other] = [used, first.name, second.name].map(|name| self.text(name));
        let message = format!("`{used}` could mean `{one}` or `{other}`");
        self.report(
            Diagnostic::error(Code::AmbiguousName, span, message)
                .label(first.span, "one is declared here")
                .label(second.span, "and the other here")
                .help("write the exact spelling, or rename one of them"),
        )
    }

    /// The names that a scope has bound, in order.
    pub fn names_in(&self, scope: ScopeId) -> Vec<Name> {
        let first_bindings = self.scopes.bindings.iter().filter(|it| it.scope == scope && it.replaced.is_none());
        first_bindings.map(|it| it.name).collect()
    }

    /// What these scopes have bound, newest first, without C's tags.
    pub(crate) fn bindings_in(&self, scopes: FxHashSet<ScopeId>) -> impl Iterator<Item = &Binding<'a>> {
        self.scopes.bindings.iter().rev().filter(move |it| it.name.0 & TAG == 0 && scopes.contains(&it.scope))
    }
}
