//! Parses the symbols that the host's compiler wrote, by the Itanium C++ ABI, into a tree.
//!
//! Concrete types and template arguments are kept whole. Expressions occur only in the signatures of templates, and are
//! passed over: they matter only because the types in them take numbers for later substitutions (`S_`, `S0_`, ...).

use gpuc_base::with_stack;
use gpuc_frontend_core::types::{FunctionType, Type};

/// A position in [`Tree::nodes`].
pub type NodeId = usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Node<'t> {
    Basic(Type),
    Qualified(u32, NodeId),
    Pointer(NodeId),
    Reference(NodeId),
    RvalueReference(NodeId),
    Array(Option<u64>, NodeId),
    /// The result and the parameters, and the qualifiers of [`FunctionType`].
    Function(Vec<NodeId>, u32),
    Ellipsis,
    MemberPointer(NodeId, NodeId),
    /// A name, with the namespace or class that it belongs to.
    Name(Option<NodeId>, Word<'t>),
    Instance(NodeId, Vec<NodeId>),
    Pack(Vec<NodeId>),
    /// The template parameter at this position.
    Param(usize),
    Literal(NodeId, i128),
    /// A function or a variable.
    Entity(Entity<'t>),
    Address(NodeId),
    /// Something that is declared in the body of this function.
    Local(NodeId),
    /// Anything else: an expression, a pack expansion or a type that device code does not have.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word<'t> {
    Identifier(&'t str),
    /// An operator, by its two letters.
    Operator(&'t str),
    Constructor,
    Destructor,
    Conversion,
    Unnamed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entity<'t> {
    pub name: NodeId,
    /// The qualifiers of a method.
    pub qualifiers: u32,
    /// The parameters, after the result if this is a template. A variable and a C function have none.
    pub types: Vec<NodeId>,
    /// The entity's own part of the symbol.
    pub text: &'t str,
}

pub struct Tree<'t> {
    pub nodes: Vec<Node<'t>>,
    rest: &'t str,
    substitutions: Vec<NodeId>,
    /// The method qualifiers of the last name.
    qualifiers: u32,
    pub(super) is_by_clang: bool,
}

const BASIC: [(&str, Type); 23] = [
    ("v", Type::VOID),
    ("b", Type::BOOL),
    ("c", Type::CHAR),
    ("a", Type::SCHAR),
    ("h", Type::UCHAR),
    ("s", Type::SHORT),
    ("t", Type::USHORT),
    ("w", Type::WCHAR),
    ("i", Type::INT),
    ("j", Type::UINT),
    ("l", Type::LONG),
    ("m", Type::ULONG),
    ("x", Type::LONG_LONG),
    ("y", Type::ULONG_LONG),
    ("n", Type::INT128),
    ("o", Type::UINT128),
    ("f", Type::FLOAT),
    ("d", Type::DOUBLE),
    ("e", Type::LONG_DOUBLE),
    ("Du", Type::CHAR8),
    ("Ds", Type::CHAR16),
    ("Di", Type::CHAR32),
    ("Dn", Type::NULLPTR),
];

/// The tree of a symbol, and its root, which is an [`Node::Entity`]. A plain name is a symbol too.
pub fn parse(symbol: &str, is_by_clang: bool) -> Option<(Tree<'_>, NodeId)> {
    let mut tree = Tree { nodes: Vec::new(), rest: symbol, substitutions: Vec::new(), qualifiers: 0, is_by_clang };
    let root = if tree.eat("_Z") {
        tree.entity(true)?
    } else {
        let name = tree.add(Node::Name(None, Word::Identifier(symbol)));
        tree.add(Node::Entity(Entity { name, qualifiers: 0, types: Vec::new(), text: symbol }))
    };
    Some((tree, root))
}

impl<'t> Tree<'t> {
    fn add(&mut self, node: Node<'t>) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn remember(&mut self, id: NodeId) -> NodeId {
        self.substitutions.push(id);
        id
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    pub(super) fn is_at(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.rest.starts_with(text))
    }

    pub(super) fn is_at_digit(&self) -> bool {
        self.rest.starts_with(|first: char| first.is_ascii_digit())
    }

    pub(super) fn take(&mut self, length: usize) -> Option<&'t str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    pub(super) fn number(&mut self) -> Option<u128> {
        let length = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        self.take(length)?.parse().ok()
    }

    /// Reads `_`, `0_`, `1_`, ... as 0, 1, 2, ...
    fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take(self.rest.find('_')?)?;
        self.expect("_")?;
        if digits.is_empty() { Some(0) } else { usize::from_str_radix(digits, radix).ok()?.checked_add(1) }
    }

    pub(super) fn identifier(&mut self) -> Option<&'t str> {
        let length = self.number()?.try_into().ok()?;
        self.take(length)
    }

    /// Reads items up to an `E`, and that too.
    pub(super) fn until_end<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat("E") {
            items.push(read(self)?);
        }
        Some(items)
    }

    /// The signature of the outermost entity only helps to choose among overloads, so it may be cut short.
    fn entity(&mut self, is_outermost: bool) -> Option<NodeId> {
        let start = self.rest;
        let name = self.name()?;
        let qualifiers = self.qualifiers;
        let mut types = Vec::new();
        while !self.rest.is_empty() && !self.is_at(&["E"]) {
            let next = if self.eat("Q") { self.expression().map(|()| None) } else { self.ty().map(Some) };
            match next {
                Some(ty) => types.extend(ty),
                None if is_outermost => {
                    types.push(self.add(Node::Other));
                    self.rest = "";
                }
                None => return None,
            }
        }
        let text = &start[..start.len() - self.rest.len()];
        Some(self.add(Node::Entity(Entity { name, qualifiers, types, text })))
    }

    fn cv_qualifiers(&mut self) -> u32 {
        let all = [("r", Type::RESTRICT), ("V", Type::VOLATILE), ("K", Type::CONST)];
        all.into_iter().filter(|(letter, _)| self.eat(letter)).map(|(_, bit)| bit).sum()
    }

    fn standard(&mut self, name: Option<&'t str>) -> NodeId {
        let std = self.add(Node::Name(None, Word::Identifier("std")));
        name.map_or(std, |name| self.add(Node::Name(Some(std), Word::Identifier(name))))
    }

    fn substitution(&mut self) -> Option<NodeId> {
        self.expect("S")?;
        for (letter, name) in [("t", None), ("a", Some("allocator")), ("b", Some("basic_string"))] {
            if self.eat(letter) {
                return Some(self.standard(name));
            }
        }
        for (letter, name) in [("s", "string"), ("i", "istream"), ("o", "ostream"), ("d", "iostream")] {
            if self.eat(letter) {
                return Some(self.standard(Some(name)));
            }
        }
        let index = self.index(36)?;
        self.substitutions.get(index).copied()
    }

    fn word(&mut self, parent: Option<NodeId>) -> Option<NodeId> {
        self.eat("L");
        let word = if self.is_at_digit() {
            Word::Identifier(self.identifier()?)
        } else if self.eat("Ut") {
            self.index(10).map(|_| Word::Unnamed)?
        } else if self.eat("Ul") {
            self.until_end(Self::argument)?;
            self.index(10).map(|_| Word::Unnamed)?
        } else if self.eat("cv") {
            self.ty().map(|_| Word::Conversion)?
        } else {
            match self.take(2)? {
                "C1" | "C2" | "C4" | "C5" => Word::Constructor,
                "D0" | "D1" | "D2" | "D4" | "D5" => Word::Destructor,
                code => Word::Operator(code),
            }
        };
        // An ABI tag is no part of the name in the source.
        while self.eat("B") {
            self.identifier()?;
        }
        Some(self.add(Node::Name(parent, word)))
    }

    fn instance(&mut self, template: NodeId) -> Option<NodeId> {
        let args = self.arguments()?;
        Some(self.add(Node::Instance(template, args)))
    }

    /// Reads a name. The whole of it is left for the caller to remember, since only a type's name takes a number.
    fn name(&mut self) -> Option<NodeId> {
        if self.eat("N") {
            return self.nested_name();
        }
        if self.eat("Z") {
            return self.local_name();
        }
        let parent = self.eat("St").then(|| self.standard(None));
        let is_known = parent.is_none() && self.is_at(&["S"]);
        let mut name = if is_known { self.substitution()? } else { self.word(parent)? };
        if self.is_at(&["I"]) {
            self.substitutions.extend((!is_known).then_some(name));
            name = self.instance(name)?;
        }
        self.qualifiers = 0;
        Some(name)
    }

    fn nested_name(&mut self) -> Option<NodeId> {
        let mut qualifiers = self.cv_qualifiers();
        qualifiers |= if self.eat("R") { FunctionType::LVALUE } else { 0 };
        qualifiers |= if self.eat("O") { FunctionType::RVALUE } else { 0 };
        let mut path = None;
        while !self.eat("E") {
            if self.is_at(&["S"]) {
                path = Some(self.substitution()?);
                continue;
            }
            let longer = if self.is_at(&["I"]) {
                self.instance(path?)?
            } else if self.is_at(&["T"]) {
                self.param()?
            } else if self.eat("Dt") || self.eat("DT") {
                self.decltype()?
            } else {
                self.word(path)?
            };
            self.eat("M");
            path = Some(if self.is_at(&["E"]) { longer } else { self.remember(longer) });
        }
        self.qualifiers = qualifiers;
        path
    }

    fn local_name(&mut self) -> Option<NodeId> {
        let function = with_stack(|| self.entity(false))?;
        self.expect("E")?;
        let first = self.nodes.len();
        let name = self.name()?;
        // A later substitution of a prefix of this name must know the function too.
        for node in &mut self.nodes[first..] {
            if matches!(node, Node::Name(None, Word::Unnamed)) {
                *node = Node::Local(function);
            }
        }
        if self.eat("__") {
            self.index(10)?;
        } else if self.eat("_") {
            self.take(1)?;
        }
        Some(if self.nodes[name] == Node::Local(function) { name } else { self.add(Node::Local(function)) })
    }

    pub(super) fn param(&mut self) -> Option<NodeId> {
        self.expect("T")?;
        let position = self.index(10)?;
        Some(self.add(Node::Param(position)))
    }

    fn decltype(&mut self) -> Option<NodeId> {
        self.expression()?;
        self.expect("E")?;
        Some(self.add(Node::Other))
    }

    pub(super) fn ty(&mut self) -> Option<NodeId> {
        if let Some((_, ty)) = BASIC.into_iter().find(|(code, _)| self.eat(code)) {
            return Some(self.add(Node::Basic(ty)));
        }
        if self.eat("z") {
            return Some(self.add(Node::Ellipsis));
        }
        if ["g", "Da", "Dc", "Dh", "DF16_", "DF16b"].into_iter().any(|code| self.eat(code)) {
            return Some(self.add(Node::Other));
        }
        let ty = if self.is_at(&["S"]) && !self.is_at(&["St"]) {
            let known = self.substitution()?;
            if !self.is_at(&["I"]) {
                return Some(known);
            }
            self.instance(known)?
        } else {
            with_stack(|| self.compound_type())?
        };
        Some(self.remember(ty))
    }

    fn compound_type(&mut self) -> Option<NodeId> {
        let qualifiers = self.cv_qualifiers();
        let node = if self.is_at(&["F", "Do", "DO"]) {
            self.function_type(qualifiers)?
        } else if qualifiers != 0 {
            Node::Qualified(qualifiers, self.ty()?)
        } else if self.eat("P") {
            Node::Pointer(self.ty()?)
        } else if self.eat("R") {
            Node::Reference(self.ty()?)
        } else if self.eat("O") {
            Node::RvalueReference(self.ty()?)
        } else if self.eat("M") {
            Node::MemberPointer(self.ty()?, self.ty()?)
        } else if self.eat("A") {
            self.array_type()?
        } else if self.eat("Dp") || self.eat("C") {
            self.ty().map(|_| Node::Other)?
        } else if self.eat("Dv") {
            self.array_type().map(|_| Node::Other)?
        } else if self.eat("Dt") || self.eat("DT") {
            return self.decltype();
        } else if self.is_at(&["T"]) {
            let param = self.param()?;
            if !self.is_at(&["I"]) {
                return Some(param);
            }
            self.remember(param);
            return self.instance(param);
        } else if self.eat("u") {
            self.identifier()?;
            self.optional_arguments().map(|()| Node::Other)?
        } else if self.is_at_digit() || self.is_at(&["N", "Z", "St", "U"]) {
            return self.name();
        } else {
            return None;
        };
        Some(self.add(node))
    }

    fn array_type(&mut self) -> Option<Node<'t>> {
        let is_dependent = !self.is_at_digit() && !self.is_at(&["_"]);
        if is_dependent {
            self.expression()?;
        }
        let length = if self.is_at_digit() { Some(self.number()?.try_into().ok()?) } else { None };
        self.expect("_")?;
        let element = self.ty()?;
        Some(if is_dependent { Node::Other } else { Node::Array(length, element) })
    }

    fn function_type(&mut self, mut qualifiers: u32) -> Option<Node<'t>> {
        qualifiers |= if self.eat("Do") { FunctionType::NOEXCEPT } else { 0 };
        let is_dependent = self.eat("DO");
        if is_dependent {
            self.decltype()?;
        }
        self.expect("F")?;
        self.eat("Y");
        let mut types = Vec::new();
        let ends = [("E", 0), ("RE", FunctionType::LVALUE), ("OE", FunctionType::RVALUE)];
        loop {
            if let Some((_, reference)) = ends.into_iter().find(|(end, _)| self.eat(end)) {
                return Some(if is_dependent { Node::Other } else { Node::Function(types, qualifiers | reference) });
            }
            types.push(self.ty()?);
        }
    }

    pub(super) fn optional_arguments(&mut self) -> Option<()> {
        if self.is_at(&["I"]) { self.arguments().map(drop) } else { Some(()) }
    }

    fn arguments(&mut self) -> Option<Vec<NodeId>> {
        self.expect("I")?;
        let mut args = Vec::new();
        while !self.eat("E") {
            if self.eat("Q") {
                self.expression()?;
            } else {
                args.push(with_stack(|| self.argument())?);
            }
        }
        Some(args)
    }

    /// Passes over the declaration of a template parameter, which newer compilers put before some arguments.
    fn param_declaration(&mut self) -> Option<()> {
        match self.take(2)? {
            "Tn" => self.ty().map(drop),
            "Tk" => self.name().map(drop),
            "Tp" => self.param_declaration(),
            "Tt" => self.until_end(Self::param_declaration).map(drop),
            _ => Some(()),
        }
    }

    pub(super) fn argument(&mut self) -> Option<NodeId> {
        while self.is_at(&["Ty", "Tn", "Tk", "Tp", "Tt"]) {
            self.param_declaration()?;
        }
        let node = if self.eat("J") {
            Node::Pack(self.until_end(Self::argument)?)
        } else if self.is_at(&["L"]) {
            return self.literal();
        } else if self.is_at(&["XadL"]) {
            self.take(3)?;
            let entity = self.literal()?;
            self.expect("E").map(|()| Node::Address(entity))?
        } else if self.is_at(&["XT"]) {
            self.take(1)?;
            let param = self.param()?;
            return self.expect("E").map(|()| param);
        } else if self.eat("X") {
            return self.decltype();
        } else {
            return self.ty();
        };
        Some(self.add(node))
    }

    pub(super) fn literal(&mut self) -> Option<NodeId> {
        self.expect("L")?;
        if self.eat("_Z") || self.eat("Z") {
            let entity = self.entity(false)?;
            return self.expect("E").map(|()| entity);
        }
        let ty = self.ty()?;
        let digits = self.take(self.rest.find('E')?)?;
        self.expect("E")?;
        let value = match self.nodes[ty] {
            Node::Basic(float) if float.is_float() => i128::from_str_radix(digits, 16).ok(),
            _ if digits.is_empty() => Some(0),
            _ => digits.replace('n', "-").parse().ok(),
        };
        Some(self.add(value.map_or(Node::Other, |value| Node::Literal(ty, value))))
    }
}
