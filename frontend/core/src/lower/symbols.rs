//! The module's functions and variables, each made when it is first named.

use gpuc_middle::{
    self as ir, AddressInit, AddressTarget, Global, Linkage, ParamKind, Scalar, Signature, SourceParam, Space,
};

use crate::context::Context;
use crate::entity::{Body, FunctionId, Storage, VariableId};
use crate::eval::Base;
use crate::front_end::{Sharing, Symbol};
use crate::types::{FunctionType, Repr, Type};

/// How a scalar lies in memory.
pub(crate) fn scalar_of(repr: Repr) -> Scalar {
    match repr {
        Repr::Int { bytes: 1, signed: true } => Scalar::S8,
        Repr::Int { bytes: 2, signed: true } => Scalar::S16,
        Repr::Int { bytes: 4, signed: true } => Scalar::S32,
        Repr::Int { bytes: 8, signed: true } => Scalar::S64,
        Repr::Int { bytes, .. } => Scalar::unsigned(bytes.into()),
        Repr::Float { bytes: 4 } => Scalar::F32,
        Repr::Float { .. } => Scalar::F64,
        Repr::Bool | Repr::Void | Repr::Aggregate => Scalar::U8,
    }
}

impl<'a> Context<'a> {
    /// Whether objects of this type must keep their address, and so are passed and returned by invisible reference.
    pub fn is_passed_by_reference(&self, ty: Type) -> bool {
        self.as_record(ty).is_some_and(|id| self.records[id].class.is_passed_by_reference)
    }

    /// Whether this is an empty class. Its bytes may belong to another object, so they are never touched.
    pub(crate) fn holds_no_data(&self, ty: Type) -> bool {
        self.as_record(ty).is_some_and(|id| self.records[id].class.shape.is_empty)
    }

    fn param_kind(&self, ty: Type, is_kernel: bool) -> ParamKind {
        match self.lowered_repr(ty) {
            Repr::Aggregate if is_kernel || !self.is_passed_by_reference(ty) => {
                let span = self.as_record(ty).map_or(gpuc_base::Span::NONE, |id| self.records[id].span);
                ParamKind::Bytes { size: self.value_size(ty, span).max(1), align: self.align_of(ty) }
            }
            Repr::Aggregate => ParamKind::Pointer { restrict: false },
            repr => match self.pointee(ty).or_else(|| self.referent(ty)) {
                Some(target) if self.as_function(target).is_none() => {
                    ParamKind::Pointer { restrict: ty.qualifiers() & Type::RESTRICT != 0 }
                }
                _ => ParamKind::Scalar(scalar_of(repr)),
            },
        }
    }

    /// The IR's signature, with the hidden parameters. The address of a result that is returned by invisible reference
    /// comes first. The pointer to the variadic arguments comes after the declared parameters, followed by the
    /// captures.
    pub(super) fn ir_signature(&self, ty: FunctionType<'a>, captures: usize, is_kernel: bool) -> Signature {
        let hidden = ParamKind::Pointer { restrict: false };
        let mut signature = Signature::default();
        signature.params.reserve_exact(ty.params.len());
        if self.is_passed_by_reference(ty.result) {
            signature.params.push(hidden);
        } else if !ty.result.is_void() {
            signature.results.push(self.param_kind(ty.result.unqualified(), false));
        }
        signature.params.extend(ty.params.iter().map(|&param| self.param_kind(param, is_kernel)));
        signature.params.extend(std::iter::repeat_n(hidden, usize::from(ty.variadic) + captures));
        signature
    }

    /// The outer routines' variables that a nested routine uses, itself or through its calls.
    pub(super) fn all_captures(&mut self, id: FunctionId<'a>) -> &'a [VariableId<'a>] {
        if self.functions[id].parent.is_none() {
            return &[];
        }
        if let Some(known) = self.lowering.captures.get(&id) {
            return known;
        }
        let ancestors: Vec<_> =
            std::iter::successors(self.functions[id].parent, |&it| self.functions[it].parent).collect();
        let mut reached = indexmap::IndexSet::from([id]);
        let mut captures = indexmap::IndexSet::new();
        let mut next = 0;
        while let Some(&function) = reached.get_index(next) {
            next += 1;
            self.require_body(function);
            reached.extend(&self.functions[function].nested_callees);
            let is_outer = |it: &&VariableId<'a>| matches!(self.variables[**it].storage, Storage::Local(Some(owner)) if ancestors.contains(&owner));
            captures.extend(self.functions[function].captures.iter().filter(is_outer).copied());
        }
        let captures = &*self.arena.alloc_slice_fill_iter(captures);
        self.lowering.captures.insert(id, captures);
        captures
    }

    /// The function's id in the module. The first call adds the function, and queues its body for lowering.
    pub fn function_id(&mut self, id: FunctionId<'a>) -> ir::FuncId {
        if let Some(known) = self.functions[id].ir {
            return known;
        }
        let captures = self.all_captures(id).len();
        let Symbol { name, source_name, sharing } = (self.front_ends.function_symbol)(self, id);
        let function = &self.functions[id];
        let mut made = ir::Function::new(
            name,
            self.ir_signature(self.signature(id), captures, function.is_kernel),
            self.options.address_size,
        );
        made.source_name = source_name;
        made.span = function.span;
        made.is_kernel = function.is_kernel;
        made.linkage = function.linkage;
        made.is_merged = sharing == Sharing::Merged;
        made.is_file_local = sharing == Sharing::FileLocal;
        made.built_in = function.built_in;
        self.lowering.functions.push(id);
        *self.functions[id].ir.insert(self.module.functions.alloc(made))
    }

    /// As [`Self::function_id`]; but a bare prototype of a built-in, such as `printf`, means the built-in.
    pub(super) fn callee_id(&mut self, id: FunctionId<'a>) -> ir::FuncId {
        let function = &self.functions[id];
        if matches!(function.body, Body::Missing) && !function.built_in {
            let wanted = self.ir_signature(self.signature(id), 0, false);
            let is_alike = |cx: &Self, twin| {
                let found = cx.ir_signature(cx.signature(twin), 0, false);
                let layouts = |it: &Signature| {
                    it.params
                        .iter()
                        .chain(&it.results)
                        .map(|kind| kind.value_type(cx.options.address_size))
                        .collect::<Vec<_>>()
                };
                found.params.len() == wanted.params.len() && layouts(&found) == layouts(&wanted)
            };
            if let Some(twin) =
                self.built_ins_named(self.functions[id].name).into_iter().find(|&twin| is_alike(self, twin))
            {
                return self.function_id(twin);
            }
        }
        self.function_id(id)
    }

    /// Copies to the module what only a function's definition settles.
    pub(super) fn describe_function(&mut self, id: FunctionId<'a>) {
        let function = &self.functions[id];
        let Some(target) = function.ir else { return };
        let is_described =
            !function.built_in && self.module.functions[target].signature.params.len() == function.params.len();
        let described = function.params.iter().enumerate().filter(|_| is_described).map(|(position, &param)| {
            let ty = self.variables[param].ty;
            let pointee = self.pointee(ty).or_else(|| self.referent(ty)).map(|target| self.lowered_repr(target));
            SourceParam {
                name: self.text(self.variables[param].name).to_owned(),
                type_text: function
                    .param_type_texts
                    .get(position)
                    .map_or_else(|| self.type_text(ty), |&text| text.to_owned()),
                pointee: pointee.filter(|repr| !matches!(repr, Repr::Void | Repr::Aggregate)).map(scalar_of),
            }
        });
        let source_params = described.collect();
        let made = &mut self.module.functions[target];
        for (kind, &param) in made.signature.params.iter_mut().zip(function.params).filter(|_| is_described) {
            if let ParamKind::Pointer { restrict } = kind {
                *restrict = self.variables[param].ty.qualifiers() & Type::RESTRICT != 0;
            }
        }
        made.source_params = source_params;
        made.inline = function.inline;
        made.linkage = function.linkage;
        made.span = function.span;
        made.bounds = function.bounds.as_deref().cloned().unwrap_or_default();
    }

    /// A static variable's id in the module. Its size and initial value are filled in later.
    pub fn global_id(&mut self, id: VariableId<'a>) -> ir::GlobalId {
        let variable = &self.variables[id];
        if let Some(known) = variable.ir {
            return known;
        }
        let space = if let Storage::Static(space) = variable.storage { space } else { Space::Global };
        let symbol = (self.front_ends.variable_symbol)(self, id);
        let name = symbol.as_ref().map_or(variable.symbol.unwrap_or(self.text(variable.name)), |it| &it.name);
        let mut global = Global::new(
            if name.is_empty() { "unnamed" } else { name },
            space,
            self.size_of(variable.ty),
            self.align_of(variable.ty),
        );
        global.span = variable.span;
        global.linkage = variable.linkage;
        global.is_merged = symbol.as_ref().is_some_and(|it| it.sharing == Sharing::Merged);
        global.is_file_local = symbol.is_some() && !global.is_merged;
        self.lowering.variables.push(id);
        // Functions may declare one dynamic shared array, each with a type of its own.
        let is_dynamic = |it: &Global| it.space == Space::Shared && it.linkage == Linkage::Imported;
        let twin = is_dynamic(&global)
            .then(|| self.module.globals.iter().find(|(_, it)| is_dynamic(it) && it.name == global.name))
            .flatten();
        let target = twin.map(|(twin, _)| twin).unwrap_or_else(|| self.module.globals.alloc(global));
        *self.variables[id].ir.insert(target)
    }

    pub(super) fn string_id(&mut self, bytes: &'a [u8]) -> ir::GlobalId {
        *self.lowering.strings.entry(bytes).or_insert_with(|| {
            let align = 1 << bytes.len().trailing_zeros().min(2);
            let blank = Global::new("$str", Space::Global, bytes.len() as u64, align);
            self.module.globals.alloc(Global { bytes: bytes.to_vec(), immutable: true, ..blank })
        })
    }

    pub(super) fn define_global(&mut self, id: VariableId<'a>) {
        let target = self.global_id(id);
        let constant_data = self.variables[id].constant_data;
        let mut addresses = Vec::new();
        for &(offset, address) in constant_data.map_or(&[][..], |constant_data| constant_data.addresses) {
            let target = match address.base {
                Base::Variable(variable) => AddressTarget::Generic(self.global_id(variable)),
                Base::String(bytes) => AddressTarget::Generic(self.string_id(bytes)),
                Base::Function(function) => AddressTarget::Function(self.callee_id(function)),
                Base::Null | Base::Object(_) => continue,
            };
            addresses.push(AddressInit { offset, target, addend: address.offset as i64 });
        }
        let variable = &self.variables[id];
        let size = self.size_of(variable.ty);
        let align = self.align_of(variable.ty).max(variable.align);
        let global = &mut self.module.globals[target];
        global.linkage = variable.linkage;
        global.managed = variable.is_managed;
        global.is_file_local =
            (global.is_file_local || variable.is_file_local) && variable.linkage == Linkage::Exported;
        let least_size = u64::from(global.linkage != Linkage::Imported && global.handle.is_none());
        global.size = global.size.max(size).max(least_size);
        global.align = global.align.max(align);
        if let Some(constant_data) = constant_data {
            let length = constant_data.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            global.bytes = constant_data.bytes[..length].to_vec();
            global.addresses = addresses;
            global.immutable = variable.is_constant;
        }
    }
}
