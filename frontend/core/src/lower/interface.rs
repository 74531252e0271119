//! Describes the types of kernels' parameters and of exported variables, for host code.

use gpuc_base::with_stack;
use gpuc_middle::{ElementShape, FieldShape, Interface, Linkage, Module, RecordShape, Scalar, Shape};
use rustc_hash::FxHashMap;

use super::symbols::scalar_of;
use crate::context::Context;
use crate::limits;
use crate::names::n;
use crate::types::{RecordId, Repr, Type, TypeKind};

struct Describer<'c, 'a> {
    cx: &'c Context<'a>,
    interface: Interface,
    positions: FxHashMap<RecordId<'a>, usize>,
    /// The pointee types still to be described. They are queued because a record may point to itself.
    pointees: Vec<Type>,
    /// The position of the record that stands for a 128-bit integer.
    wide: Option<usize>,
}

pub fn describe(cx: &Context, module: &Module) -> Interface {
    let mut this = Describer {
        cx,
        interface: Interface::default(),
        positions: FxHashMap::default(),
        pointees: Vec::new(),
        wide: None,
    };
    for (id, function) in cx.functions.iter().filter(|(_, function)| function.is_kernel) {
        if let Some(made) = function.ir.map(|made| &module.functions[made]).filter(|made| made.has_body()) {
            let params = cx.signature(id).params.iter().map(|&param| this.shape(param)).collect();
            this.interface.kernels.push((made.name.clone(), params));
        }
    }
    for variable in
        cx.variables.values().filter(|variable| variable.linkage == Linkage::Exported && variable.ir.is_some())
    {
        this.shape(variable.ty);
    }
    while let Some(pointee) = this.pointees.pop() {
        this.shape(pointee);
    }
    this.interface
}

impl<'a> Describer<'_, 'a> {
    fn shape(&mut self, mut ty: Type) -> Shape {
        let cx = self.cx;
        let mut axes = Vec::new();
        loop {
            let element = match cx.kind(ty) {
                TypeKind::Array { element, length, low, .. } => {
                    axes.push((low, length.unwrap_or(0)));
                    ty = element;
                    continue;
                }
                TypeKind::Set { storage, .. } => {
                    ty = storage;
                    continue;
                }
                TypeKind::Pointer(to) | TypeKind::Reference(to) | TypeKind::RvalueReference(to) => {
                    self.pointees.extend(Some(to).filter(|&to| cx.size_of(to) > 0));
                    ElementShape::Pointer
                }
                TypeKind::Record(id) => ElementShape::Record(with_stack(|| self.record(ty.unqualified(), id))),
                _ if cx.repr(ty).is_wide() => {
                    let half = Shape { element: ElementShape::Scalar(Scalar::U64), axes: vec![(0, 2)] };
                    let fields = vec![FieldShape { name: "halves".to_owned(), offset: 0, shape: half, bits: None }];
                    let records = &mut self.interface.records;
                    let record = RecordShape { name: "Int128".to_owned(), size: 16, align: 16, fields };
                    ElementShape::Record(*self.wide.get_or_insert_with(|| {
                        records.push(record);
                        records.len() - 1
                    }))
                }
                _ if ty.unqualified() == Type::CHAR => ElementShape::Char,
                _ if cx.repr(ty) == Repr::Bool => ElementShape::Bool,
                _ => ElementShape::Scalar(scalar_of(cx.repr(ty))),
            };
            return Shape { element, axes };
        }
    }

    fn record(&mut self, ty: Type, id: RecordId<'a>) -> usize {
        if let Some(&known) = self.positions.get(&id) {
            return known;
        }
        let record = &self.cx.records[id];
        let name = if record.name == n::EMPTY { String::new() } else { self.cx.type_text(ty) };
        let fields = self.fields(id).unwrap_or_default();
        self.interface.records.push(RecordShape { name, size: record.size, align: record.align, fields });
        self.positions.insert(id, self.interface.records.len() - 1);
        self.interface.records.len() - 1
    }

    /// Describes a record's fields. Returns `None` past the limit, since bases can multiply the fields exponentially.
    fn fields(&mut self, id: RecordId<'a>) -> Option<Vec<FieldShape>> {
        let cx = self.cx;
        let mut fields = Vec::new();
        let mut parts = vec![(id, 0)];
        let mut seen = 0;
        while let Some((part, start)) = parts.pop() {
            let record = &cx.records[part];
            seen += record.class.bases.len() + record.fields.len();
            if seen > limits::DESCRIBED_FIELDS {
                return None;
            }
            parts.extend(
                record.class.bases.iter().filter_map(|&(base, offset)| Some((cx.as_record(base)?, start + offset))),
            );
            for field in &record.fields {
                let offset = start + field.offset;
                let bits = field.bits.map(|bits| (bits.shift, bits.width));
                match field.name {
                    n::EMPTY => parts.extend(cx.as_record(field.ty).map(|inner| (inner, offset))),
                    name => fields.push(FieldShape {
                        name: cx.text(name).to_owned(),
                        offset,
                        shape: self.shape(field.ty),
                        bits,
                    }),
                }
            }
        }
        fields.sort_by_key(|field| field.offset);
        Some(fields)
    }
}
