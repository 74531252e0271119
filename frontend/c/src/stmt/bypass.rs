//! Refuses a jump into the scope of an object that has a constructor or a destructor.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::entity::Label;
use rustc_hash::FxHashMap;

use crate::{HasState, Parser};

/// An object's place among a function's objects, in the order of their declarations.
pub type Object = (u32, Span);

#[derive(Default)]
pub struct Objects {
    count: u32,
    /// Those that are in scope.
    pub(super) live: Vec<Object>,
    /// For each label that is still to come: the count of objects at the first jump to it, and that jump.
    first_jumps: FxHashMap<Label, (u32, Span)>,
    /// For each label that has been placed, the last object in scope there.
    innermost: FxHashMap<Label, Object>,
}

impl Parser<'_, '_> {
    pub(crate) fn note_object(&mut self, span: Span) {
        let objects = &mut self.cx.c_mut().body.objects;
        objects.live.push((objects.count, span));
        objects.count += 1;
    }

    /// How many objects the function has declared so far.
    pub(super) fn object_count(&self) -> u32 {
        self.c().body.objects.count
    }

    fn report_bypass(&self, jump: Span, object: Object) {
        let diagnostic = Diagnostic::error(Code::Misplaced, jump, "this jump passes the construction of an object");
        self.report(diagnostic.label(object.1, "declared here"));
    }

    /// Checks a jump to here from an earlier place, before which `count` objects were declared.
    pub(super) fn check_arrival(&self, count: u32, jump: Span) {
        if let Some(&object) = self.c().body.objects.live.last().filter(|object| object.0 >= count) {
            self.report_bypass(jump, object);
        }
    }

    pub(super) fn check_goto(&mut self, label: Label, span: Span) {
        let objects = &mut self.cx.c_mut().body.objects;
        objects.first_jumps.entry(label).or_insert((objects.count, span));
        if let Some(&object) = objects.innermost.get(&label)
            && objects.live.binary_search(&object).is_err()
        {
            self.report_bypass(span, object);
        }
    }

    pub(super) fn check_label(&mut self, label: Label) {
        let objects = &mut self.cx.c_mut().body.objects;
        objects.innermost.extend(objects.live.last().map(|&object| (label, object)));
        if let Some(&(count, jump)) = objects.first_jumps.get(&label) {
            self.check_arrival(count, jump);
        }
    }
}
