//! What C++ adds to a record.

use super::{Arg, Site, TemplateId};
use crate::entity::FunctionId;
use crate::names::Name;
use crate::types::{RecordId, Type};

#[derive(Debug, Default)]
pub struct Class<'a> {
    /// The direct base classes that are not virtual, each with its offset.
    pub bases: Vec<(Type, u64)>,
    /// All direct bases, as the source lists them.
    pub direct_bases: Vec<Base>,
    /// The virtual bases, direct or not, in the order of their construction, each with its offset in a complete object.
    pub virtual_bases: Vec<(Type, u64)>,
    /// The virtual base whose pointer to a table the class shares.
    pub virtual_primary: Option<Type>,
    /// The size and the alignment without the virtual bases, if there are any.
    pub as_base: Option<(u64, u32)>,
    /// The access of the members that are being declared.
    pub access: Access,
    pub friends: Vec<Friend<'a>>,
    /// The position among the bindings at which the definition ended.
    pub completed_at: u32,
    /// The template and its arguments, with those of a pack listed one by one.
    pub instance: Option<(TemplateId, &'a [Arg<'a>])>,
    /// The template or partial specialisation whose definition was instantiated, with that one's own arguments.
    pub pattern: Option<(TemplateId, &'a [Arg<'a>])>,
    /// The definition of a member of an instance, which is read when the class must be complete.
    pub definition: Option<Site<'a>>,
    /// The class is an explicit specialisation, so its template's definition does not apply.
    pub is_specialised: bool,
    /// The parser is inside the class's definition.
    pub is_open: bool,
    pub is_closure: bool,
    pub is_final: bool,
    /// If the definition had errors, the index of the kept diagnostics. The layout is then unknown.
    pub parse_errors: Option<u32>,
    /// The default member initialisers, each with the position of its field.
    pub defaults: Vec<(usize, Site<'a>)>,
    pub mutables: Vec<Name>,
    pub shape: Shape,
    /// The size without tail padding, which the Itanium ABI calls `dsize`.
    pub data_size: u64,
    pub has_private_fields: bool,
    /// A derived class may put its fields in this class's tail padding.
    pub lends_padding: bool,
    pub is_not_aggregate: bool,
    /// The bases whose constructors are inherited through a using-declaration.
    pub inherits_constructors: Vec<RecordId<'a>>,
    /// Default initialisation must choose a constructor. Otherwise it is valid, and does nothing.
    pub needs_construction: bool,
    /// A copy or an assignment must choose a function. Otherwise it is valid, and copies bytes.
    pub needs_copying: bool,
    /// The destructor is not trivial.
    pub needs_destruction: bool,
    /// The class or a subobject declares a destructor, which may be deleted or private.
    pub declares_destructor: bool,
    /// The special members that the class does not declare itself have been declared for it.
    pub has_implicit_members: bool,
    /// The class holds a pointer to a data member, whose null value is not all zeros.
    pub has_member_pointers: bool,
    /// Objects are passed and returned by invisible reference, because the program could observe a copy of their bytes.
    pub is_passed_by_reference: bool,
    /// The class starts with a pointer to a table of virtual functions.
    pub is_dynamic: bool,
    /// The virtual functions that the class itself declares.
    pub virtuals: Vec<FunctionId<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Base {
    pub ty: Type,
    pub access: Access,
    pub is_virtual: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Friend<'a> {
    Class(RecordId<'a>),
    Function(FunctionId<'a>),
    /// Every instance of a class template or a function template.
    Template(TemplateId),
    /// The members of this name, in every instance of a class template.
    MemberOf(TemplateId, Name),
}

/// What the layout of a record that holds or derives from this one needs to know.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// Neither the class nor any of its bases has data.
    pub is_empty: bool,
    /// The class has the attribute `packed`, and every field obeys it.
    pub is_packed: bool,
    /// The length of the longest chain of bases.
    pub derivations: u32,
    /// A field has `[[no_unique_address]]`.
    pub has_overlapping: bool,
    /// The class itself has an alignment attribute.
    pub is_aligned: bool,
    /// The greatest alignment that the class or any subobject asks for, which packing does not lower. This field and
    /// those below serve only Visual C++'s layout.
    pub required_align: u32,
    /// Visual C++ puts a byte between two bases if the first ends with an empty class and the second starts with one.
    pub starts_empty: bool,
    pub ends_empty: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    #[default]
    Public,
    Protected,
    Private,
}

/// A special member function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    DefaultConstructor,
    CopyConstructor,
    MoveConstructor,
    CopyAssignment,
    MoveAssignment,
    Destructor,
}
