//! The rules of C++ that only make a template's declaration invalid.

use gpuc_base::Span;
use gpuc_frontend_core::context::Result;

use super::{Arg, Header, TemplateId, flattened};
use crate::Parser;

impl<'a> Parser<'_, 'a> {
    /// Checks the header of a class, variable or alias template against its earlier one, if it has one.
    pub(super) fn check_header(&mut self, header: &Header<'a>, earlier: Option<Header<'a>>, span: Span) -> Result<()> {
        let is_other = earlier.is_some_and(|it| it.constraint.is_some() != header.constraint.is_some());
        self.enforce(span, &[(is_other, "an earlier declaration of this template has other constraints")])?;
        let mut follows_default = false;
        for (at, param) in header.params.iter().enumerate() {
            let had_default = earlier.is_some_and(|it| it.params[at].default.is_some());
            let has_default = had_default || param.default.is_some();
            self.enforce(
                param.span,
                &[
                    (param.is_pack && at + 1 < header.params.len(), "a pack must be this template's last parameter"),
                    (had_default && param.default.is_some(), "this parameter has a default already"),
                    (
                        follows_default && !has_default && !param.is_pack,
                        "this parameter needs a default, as the one before has",
                    ),
                ],
            )?;
            follows_default |= has_default;
        }
        Ok(())
    }

    pub(super) fn check_partial(
        &mut self,
        primary: TemplateId,
        header: &Header<'a>,
        args: Arg<'a>,
        span: Span,
    ) -> Result<()> {
        let mut is_named = vec![false; header.params.len()];
        let types = header.params.iter().map(|param| Arg::Type(param.ty));
        for arg in types.chain([args]) {
            self.each_param(arg, &mut |at| is_named.get_mut(at).into_iter().for_each(|flag| *flag = true));
        }
        let general = self.template(primary).header;
        let is_general = header.constraint.is_none()
            && !self.is_templated(header.site.scope)
            && args == Arg::Pack(self.list(&flattened(&self.own_arguments(general.params, 0))))
            && self.are_same_params(general.params, header.params, false);
        self.enforce(
            span,
            &[
                (is_named.contains(&false), "a parameter of this specialisation cannot be deduced from its arguments"),
                (is_general, "this specialisation is as general as its template"),
            ],
        )
    }
}
