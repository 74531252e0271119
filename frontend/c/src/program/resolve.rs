//! Finds the types, functions and variables that the nodes of a host's symbol stand for.

use gpuc_base::{Code, Diagnostic, Span, with_stack};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::{FunctionId, VariableId};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::request::LambdaCaptures;
use gpuc_frontend_core::scope::{Callable, ScopeId, Symbol, tag};
use gpuc_frontend_core::tree::ExprKind;
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};
use rustc_hash::FxHashMap;

use super::demangle::{Entity, Node, NodeId, Tree, Word};
use crate::name::Id;
use crate::template::{Arg, Args, flattened};
use crate::{HasState, Parser, Symbol as Cpp, mangle};

/// The class template that the host's half puts around a device lambda. Its arguments are the lambda's number in the
/// file, its number in its function, its size on the host, and its closure type.
const LAMBDA_WRAPPER: &str = "__gpuc_lambda";

pub struct Resolver<'p, 'c, 'a, 't> {
    parser: &'p mut Parser<'c, 'a>,
    nodes: &'p [Node<'t>],
    /// Substitutions share nodes, so without this the work could double at each level.
    known: FxHashMap<NodeId, Arg<'a>>,
    /// The arguments of the template whose signature is being resolved.
    args: Args<'a>,
}

impl<'p, 'c, 'a, 't> Resolver<'p, 'c, 'a, 't> {
    pub fn new(parser: &'p mut Parser<'c, 'a>, tree: &'p Tree<'t>) -> Self {
        Resolver { parser, nodes: &tree.nodes, known: FxHashMap::default(), args: Args::new() }
    }

    fn refuse<T>(&self, what: &str) -> Result<T> {
        self.parser.unsupported(Span::NONE, &format!("the template arguments of a kernel cannot have {what}"))
    }

    fn missing(&self, name: &str) -> Failed {
        let message = format!("a kernel that the host launches needs `{name}`, which device code does not have");
        let help = "its declaration must not depend on `__CUDA_ARCH__`";
        self.parser.report(Diagnostic::error(Code::UnknownName, Span::NONE, message).help(help))
    }

    fn name_of(&mut self, word: Word) -> Result<Name> {
        Ok(match word {
            Word::Identifier(text) if text.starts_with("_GLOBAL__N") => n::EMPTY,
            Word::Identifier(text) => self.parser.cx.names.intern(text),
            Word::Operator(code) => {
                let sign = mangle::operator_sign(code).ok_or_else(|| self.missing(code))?;
                self.parser.cx.names.intern(&format!("operator{sign}"))
            }
            Word::Constructor => n::CONSTRUCTOR,
            Word::Destructor => n::DESTRUCTOR,
            Word::Conversion => n::CONVERSION,
            Word::Unnamed => return self.refuse("an unnamed type, or a lambda that is not marked `__device__`"),
        })
    }

    fn scope(&mut self, parent: Option<NodeId>) -> Result<ScopeId> {
        let Some(parent) = parent else { return Ok(self.parser.scopes.file) };
        let symbol = Some(self.symbol(parent)?);
        self.parser.scope_of(&Id { symbol, ..Id::plain(n::EMPTY, Span::NONE) })
    }

    /// What a name means as a namespace, a type or a template. A function or a variable may hide a class.
    fn symbol(&mut self, id: NodeId) -> Result<Symbol<'a>> {
        let Node::Name(parent, word) = self.nodes[id] else { return self.ty(id).map(Symbol::Type) };
        let (scope, name) = (with_stack(|| self.scope(parent))?, self.name_of(word)?);
        let found = match self.parser.meaning_in(scope, name) {
            Some(Symbol::Functions(_) | Symbol::Variable(_)) => self.parser.meaning_in(scope, tag(name)),
            found => found,
        };
        match found {
            Some(Symbol::Cpp(Cpp::Unreadable(kept))) => {
                Err(self.parser.report_unreadable(self.parser.text(name), kept, Span::NONE))
            }
            found => found.ok_or_else(|| self.missing(self.parser.text(name))),
        }
    }

    fn ty(&mut self, id: NodeId) -> Result<Type> {
        match self.argument(id)? {
            Arg::Type(ty) => Ok(ty),
            _ => self.refuse("this kind of type"),
        }
    }

    fn arguments(&mut self, ids: &[NodeId]) -> Result<Args<'a>> {
        ids.iter().map(|&id| self.argument(id)).collect()
    }

    fn argument(&mut self, id: NodeId) -> Result<Arg<'a>> {
        if let Some(&known) = self.known.get(&id) {
            return Ok(known);
        }
        let arg = with_stack(|| self.new_argument(id))?;
        self.known.insert(id, arg);
        Ok(arg)
    }

    fn new_argument(&mut self, id: NodeId) -> Result<Arg<'a>> {
        let nodes = self.nodes;
        Ok(match nodes[id] {
            Node::Pack(ref members) => self.arguments(members).map(|members| Arg::Pack(self.parser.list(&members)))?,
            Node::Param(position) => self.args.get(position).copied().ok_or(Failed)?,
            Node::Literal(ty, value) => {
                let ty = self.ty(ty)?;
                match ty {
                    Type::FLOAT => Arg::Value(f64::from(f32::from_bits(value as u32)).to_bits(), ty),
                    Type::DOUBLE => Arg::Value(value as u64, ty),
                    _ if self.parser.size_of(ty) > 8 => return self.refuse("a value of more than 64 bits"),
                    _ if self.parser.member_pointer(ty).is_some() => return self.refuse("a pointer to a member"),
                    _ => Arg::Value(self.parser.repr(ty).wrap(value as u64), ty),
                }
            }
            Node::Address(entity) => self.address(entity, true)?,
            Node::Entity(_) => self.address(id, false)?,
            Node::Name(..) => match self.symbol(id)? {
                Symbol::Type(ty) => Arg::Type(ty),
                Symbol::Cpp(Cpp::Template(template)) => Arg::Template(template),
                _ => return self.refuse("a name that is no type in device code"),
            },
            _ => Arg::Type(self.compound_type(id)?),
        })
    }

    fn address(&mut self, entity: NodeId, is_pointer: bool) -> Result<Arg<'a>> {
        let is_variable = matches!(&self.nodes[entity], Node::Entity(it) if it.types.is_empty());
        let variable = is_variable.then(|| self.quietly(|this| this.variable(entity))).flatten();
        let named = match variable {
            Some(id) => self.parser.cx.variable(id, Span::NONE),
            None => {
                let id = self.function(entity)?;
                if self.parser.functions[id].cpp.is_method {
                    return self.refuse("a pointer to a member");
                }
                let ty = self.parser.function_value_type(id);
                self.parser.expr(ExprKind::Function(id), ty, Span::NONE)
            }
        };
        let is_decayed = !is_pointer || self.parser.element(named.ty).is_some();
        Ok(self.parser.arg_of(if is_decayed { named } else { self.parser.address_of(named) }))
    }

    fn compound_type(&mut self, id: NodeId) -> Result<Type> {
        let nodes = self.nodes;
        Ok(match nodes[id] {
            Node::Basic(ty) => ty,
            Node::Qualified(qualifiers, inner) => self.ty(inner).map(|ty| self.parser.qualified(ty, qualifiers))?,
            Node::Pointer(inner) => self.ty(inner).map(|ty| self.parser.pointer_to(ty))?,
            Node::Reference(inner) => self.ty(inner).map(|ty| self.parser.collapsed_reference(ty, false))?,
            Node::RvalueReference(inner) => self.ty(inner).map(|ty| self.parser.collapsed_reference(ty, true))?,
            Node::Array(length, element) => {
                self.ty(element).and_then(|ty| self.parser.array_of(ty, length, Span::NONE))?
            }
            Node::MemberPointer(class, member) => {
                let kind = TypeKind::MemberPointer(self.ty(class)?, self.ty(member)?);
                self.parser.intern_type(kind)
            }
            Node::Function(ref types, qualifiers) => {
                let (&result, params) = types.split_first().ok_or(Failed)?;
                let (params, variadic) = self.listed_params(params);
                let params = params.iter().map(|&param| self.ty(param)).collect::<Result<Vec<_>>>()?;
                let (result, params) = (self.ty(result)?, self.parser.list(&params));
                self.parser.intern_type(TypeKind::Function(FunctionType { result, params, variadic, qualifiers }))
            }
            Node::Instance(name, ref args) if nodes[name] == Node::Name(None, Word::Identifier(LAMBDA_WRAPPER)) => {
                self.lambda(args)?
            }
            Node::Instance(template, ref args) => {
                let Arg::Template(template) = self.argument(template)? else { return self.refuse("this template") };
                let args = flattened(&self.arguments(args)?);
                let Symbol::Type(ty) = self.parser.instance(template, &args, Span::NONE)? else { return Err(Failed) };
                ty
            }
            Node::Local(function) => {
                let function = self.function(self.outermost(function))?;
                let message = "a kernel's template argument cannot be a type or a lambda that is local to host code";
                let error = Diagnostic::error(Code::Misplaced, self.parser.functions[function].span, message);
                let help = "mark the lambda `__device__`, or move the type out of this function";
                return Err(self.parser.report(error.help(help)));
            }
            _ => return self.refuse("a class object, or a type that only the host's compiler has"),
        })
    }

    /// A list of parameters without the `void` of an empty one, and whether it ended in `...`.
    fn listed_params<'l>(&self, ids: &'l [NodeId]) -> (&'l [NodeId], bool) {
        match ids.split_last() {
            Some((&last, others)) if self.nodes[last] == Node::Ellipsis => (others, true),
            Some((&last, [])) if self.nodes[last] == Node::Basic(Type::VOID) => (&[], false),
            _ => (ids, false),
        }
    }

    /// The function around this one, if this is a host lambda's.
    fn outermost(&self, mut function: NodeId) -> NodeId {
        while let Node::Entity(Entity { name, .. }) = self.nodes[function] {
            let mut path = std::iter::successors(Some(name), |&id| match self.nodes[id] {
                Node::Name(parent, _) => parent,
                Node::Instance(template, _) => Some(template),
                _ => None,
            });
            match path.find_map(|id| if let Node::Local(outer) = self.nodes[id] { Some(outer) } else { None }) {
                Some(outer) => function = outer,
                None => break,
            }
        }
        function
    }

    fn lambda(&mut self, args: &[NodeId]) -> Result<Type> {
        let nodes = self.nodes;
        let args: Vec<&Node> = args.iter().map(|&id| &nodes[id]).collect();
        let [
            &Node::Literal(_, number),
            &Node::Literal(_, position),
            &Node::Literal(_, host_size),
            &Node::Local(function),
        ] = args[..]
        else {
            return self.refuse("a `__device__` lambda from outside a function");
        };
        let function = self.function(self.outermost(function))?;
        let parser = &mut *self.parser;
        let ty = parser.device_lambda(function, position as usize)?;
        let closure = parser.as_record(ty).ok_or(Failed)?;
        let record = &parser.records[closure];
        let captures = LambdaCaptures {
            number: number as usize,
            names: parser.capture_texts(closure),
            has_hosts_size: parser.size_of(ty) == host_size as u64,
            span: record.span,
        };
        parser.cx.c_mut().program.captures.push(captures);
        Ok(ty)
    }

    /// Runs `work`, and drops its diagnostics and what it has resolved.
    fn quietly<T>(&mut self, work: impl FnOnce(&mut Resolver<'_, 'c, 'a, 't>) -> Result<T>) -> Option<T> {
        let (nodes, known, args) = (self.nodes, self.known.clone(), self.args.clone());
        self.parser.tentative(|parser| work(&mut Resolver { parser, nodes, known, args })).ok()
    }

    /// An entity's scope, its name, what that means there, and its template arguments.
    fn look_up(&mut self, entity: &Entity) -> Result<(Name, Option<Symbol<'a>>, Option<Args<'a>>)> {
        let nodes = self.nodes;
        let (name, args) = match nodes[entity.name] {
            Node::Instance(template, ref args) => (template, Some(self.arguments(args)?)),
            _ => (entity.name, None),
        };
        let Node::Name(parent, word) = nodes[name] else { return self.refuse("something that is local to a function") };
        let (scope, name) = (self.scope(parent)?, self.name_of(word)?);
        let declared = self.parser.declared_before(scope, name);
        Ok((name, declared.or_else(|| self.parser.meaning_in(scope, name)), args))
    }

    pub fn variable(&mut self, id: NodeId) -> Result<VariableId<'a>> {
        let Node::Entity(entity) = &self.nodes[id] else { return Err(Failed) };
        let found = match self.look_up(entity)? {
            (_, Some(Symbol::Cpp(Cpp::Template(template))), Some(args)) => {
                Some(self.parser.instance(template, &flattened(&args), Span::NONE)?)
            }
            (_, found, _) => found,
        };
        if let Some(Symbol::Variable(id)) = found { Ok(id) } else { Err(Failed) }
    }

    pub fn function(&mut self, id: NodeId) -> Result<FunctionId<'a>> {
        let Node::Entity(entity) = &self.nodes[id] else { return Err(Failed) };
        let (name, symbol, args) = self.look_up(entity)?;
        let callables = if let Some(Symbol::Functions(all)) = symbol { all } else { &[] };
        let parser = &mut *self.parser;
        let candidate = |&callable: &Callable<'a>| match (callable, &args) {
            (Callable::Function(id), None) => Some(id),
            (Callable::Template(template), Some(args)) => parser.instance_with(template, args),
            _ => None,
        };
        let mut candidates: Vec<FunctionId<'a>> = callables.iter().filter_map(candidate).collect();
        candidates.retain(|&id| !parser.functions[id].built_in);
        if entity.types.is_empty() {
            // The symbol of `main` or of a C function says nothing of its namespace.
            let is_named = |it: &gpuc_frontend_core::entity::Function| {
                it.name == name && !it.built_in && (!it.cpp.is_mangled || name == n::MAIN)
            };
            candidates = parser.functions.iter().filter(|(_, it)| is_named(it)).map(|(id, _)| id).take(1).collect();
        }
        if candidates.len() > 1 {
            let mut is_same = |id: &FunctionId<'a>| {
                parser.update_instance(*id).is_ok() && mangle::function(parser.cx, *id).text[2..] == *entity.text
            };
            match candidates.iter().copied().find(&mut is_same) {
                Some(exact) => return Ok(exact),
                None => candidates.retain(|&id| self.may_have_signature(id, entity)),
            }
        }
        match candidates[..] {
            [only] => Ok(only),
            [] => Err(self.no_function(name, callables)),
            [first, ..] => {
                let message = format!("gpuc cannot tell which overload of `{}` the host uses", self.parser.text(name));
                self.parser.unsupported(self.parser.functions[first].span, &message)
            }
        }
    }

    fn no_function(&mut self, name: Name, callables: &[Callable<'a>]) -> Failed {
        let text = self.parser.text(name);
        let declared =
            callables.iter().filter_map(|&it| self.parser.declaration_of(it)).map(|id| &self.parser.functions[id]);
        let (span, kept) = declared.fold((Span::NONE, None), |(_, kept), it| (it.span, it.cpp.parse_errors.or(kept)));
        match kept {
            Some(kept) => self.parser.report_unreadable(text, kept, Span::NONE),
            None if span.is_none() => self.missing(text),
            None => self.parser.error(
                Code::Arguments,
                span,
                format!("the host's instance of `{text}` is not valid in device code"),
            ),
        }
    }

    /// Whether a function's signature agrees with all of the symbol's that can be resolved.
    fn may_have_signature(&mut self, id: FunctionId<'a>, entity: &Entity) -> bool {
        let function = &self.parser.functions[id];
        let has_result = function.cpp.instance.is_some() && !matches!(function.name, n::CONSTRUCTOR | n::CONVERSION);
        let args = function.cpp.instance.map_or_else(Args::new, |(_, args)| Args::from_slice(args));
        let own = self.parser.declared_signature(id);
        let (params, variadic) = self.listed_params(entity.types.get(usize::from(has_result)..).unwrap_or_default());
        let outer = std::mem::replace(&mut self.args, args);
        let resolved: Vec<Option<Type>> = params.iter().map(|&param| self.quietly(|this| this.ty(param))).collect();
        self.args = outer;
        // A parameter that cannot be resolved may be a pack, so the positions of those after it are unknown.
        let leading: Vec<Type> =
            resolved.iter().map_while(|ty| ty.map(|ty| self.parser.adjusted_param(ty).unqualified())).collect();
        let is_whole = leading.len() == resolved.len();
        own.qualifiers == entity.qualifiers
            && own.variadic == variadic
            && if is_whole { own.params == leading } else { own.params.starts_with(&leading) }
    }
}
