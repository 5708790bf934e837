//! Writes the CUDA functions that compute some steps of a program for one element. A map has one
//! such stage, and a kernel with lines has one for each pass.

use gpuvec_core::ops::Property;
use gpuvec_core::program::{dependencies, Access, Action, Pattern, Space, Step};
use gpuvec_core::DType;

use super::program::{expression, tells_na_from_nan};
use super::{c_type, index_type, kernel_file};

pub struct Stage<'a> {
    pub steps: &'a [Step],
    /// The steps whose values it gives. They become `result0` and so on.
    pub results: Vec<usize>,
    /// How many of the first results it stores, as the kernel's outputs.
    pub outputs: usize,
    /// The step whose values are in shared memory when it starts, and the one that it puts there.
    pub kept: Option<usize>,
    pub keeps: Option<usize>,
}

/// Whether a step is as cheap to write out wherever it is used as to pass around.
pub fn is_argument(step: &Step) -> bool {
    matches!(step.action, Action::Scalar { .. } | Action::Constant(_))
}

/// For a load or a position, the call that fetches a pack of `lanes` from `index` on.
pub fn fetch(step: &Step, lanes: &str, index: &str) -> Option<String> {
    let (input, access) = match step.action {
        Action::Load { input, access } => (input, access),
        Action::Position(at) => {
            return Some(format!("load_positions<{lanes}>({index}, arguments.layout{})", at.layout))
        }
        _ => return None,
    };
    let (loader, bound) = match access {
        Access::Full => (format!("full<{lanes}>"), format!("len{input}")),
        Access::Single => (format!("single<{lanes}>"), format!("len{input}")),
        Access::Recycled(width) => {
            (format!("recycled<{lanes}, {}>", index_type(width)), format!("period{input}"))
        }
        Access::Strided(at) => (format!("strided<{lanes}>"), format!("layout{}", at.layout)),
    };
    Some(format!("load_{loader}(arguments.input{input}, {index}, arguments.{bound})"))
}

fn index_of(step: &Step) -> &'static str {
    if step.space == Space::Place {
        "place"
    } else {
        "index"
    }
}

/// `Packs`, `Inputs`, `load` and `pick`, for streams given by their step's number, type and call.
pub fn streams(streams: impl Iterator<Item = (usize, DType, String)>) -> String {
    let [mut packs, mut inputs, mut load, mut pick] = [const { String::new() }; 4];
    for (index, dtype, call) in streams {
        packs += &format!("  Pack<{}> v{index};\n", c_type(dtype));
        inputs += &format!("  {} v{index};\n", c_type(dtype));
        load += &format!("{call}, ");
        pick += &format!("packs.v{index}.lane[lane], ");
    }
    format!(
        kernel_file!("streams.cuh.in"),
        packs = packs,
        inputs = inputs,
        load = load,
        pick = pick
    )
}

impl<'a> Stage<'a> {
    /// For a program without lines. It stores the first `outputs` of its results.
    pub fn whole(steps: &'a [Step], results: Vec<usize>, outputs: usize) -> Self {
        Self { steps, results, outputs, kept: None, keeps: None }
    }

    /// Whether the value of a step comes from outside the stage.
    fn is_given(&self, index: usize) -> bool {
        self.kept == Some(index) || self.steps[index].space == Space::Line
    }

    /// The steps that it computes or is given.
    pub fn needed(&self) -> Vec<usize> {
        let needed = dependencies(self.steps, &self.results, |index| self.is_given(index));
        (0..self.steps.len()).filter(|index| needed[*index]).collect()
    }

    /// The steps that it computes or loads for each element.
    pub fn own(&self) -> impl Iterator<Item = &'a Step> + '_ {
        self.needed()
            .into_iter()
            .filter(|index| !self.is_given(*index))
            .map(|index| &self.steps[index])
    }

    /// The call that fetches a pack of a step, if it is fetched.
    fn stream(&self, index: usize) -> Option<String> {
        let step = &self.steps[index];
        if self.kept == Some(index) {
            return Some(format!("load_kept<{}>(word)", c_type(step.dtype)));
        }
        let call = || fetch(step, "LANES", index_of(step)).or_else(|| self.paired_draws(step));
        (step.space != Space::Line).then(call).flatten()
    }

    /// Draws at regular positions are fetched as an input is, since two neighbours share most of
    /// the work.
    fn paired_draws(&self, step: &Step) -> Option<String> {
        let Action::Apply { op, args } = &step.action else { return None };
        let Property::DrawsPairs(name) = op.property else { return None };
        let [positions, low, high] = [0, 1, 2].map(|at| &self.steps[args[at]]);
        let Action::Position(Pattern { layout, is_paired, .. }) = positions.action else {
            return None;
        };
        // In a recorded function, the key is on the device.
        let half = |step: &Step| match step.action {
            Action::Scalar { index } => Some(format!("arguments.scalar{index}")),
            Action::Load { input, access: Access::Single } => {
                Some(format!("*arguments.input{input}"))
            }
            _ => None,
        };
        let (index, low, high) = (index_of(positions), half(low)?, half(high)?);
        Some(format!(
            "load_draws<{name}, {is_paired}>({index}, arguments.layout{layout}, {low}, {high})"
        ))
    }

    /// For a division of doubles by a value of the line: the dividend and the divisor.
    fn division(&self, index: usize) -> Option<[usize; 2]> {
        let Step { dtype: DType::Double, action: Action::Apply { op, args }, .. } =
            &self.steps[index]
        else {
            return None;
        };
        let divides = op.property == Property::Divides && !self.is_given(index);
        (divides && self.steps[args[1]].space == Space::Line).then(|| [args[0], args[1]])
    }

    /// The fields of `Line`, each as its declaration and its value in the kernel.
    pub fn line_fields(&self) -> Vec<(String, String)> {
        let field = |index: usize| {
            let step = &self.steps[index];
            if let Some([_, divisor]) = self.division(index) {
                return Some((format!("double v{index}"), format!("inverse_of(v{divisor})")));
            }
            let declaration = format!("{} v{index}", c_type(step.dtype));
            (step.space == Space::Line && !is_argument(step))
                .then(|| (declaration, format!("v{index}")))
        };
        self.needed().into_iter().filter_map(field).collect()
    }

    fn value(&self, index: usize) -> String {
        let step = &self.steps[index];
        if self.stream(index).is_some() {
            format!("inputs.v{index}")
        } else if let Some([a, b]) = self.division(index) {
            format!("divide<EXACT>(v{a}, v{b}, line.v{index}, is_suspect)")
        } else if step.space == Space::Line && !is_argument(step) {
            format!("line.v{index}")
        } else {
            expression(step, |operand| self.steps[operand].dtype)
        }
    }

    /// The numbers of the results that can be NaN.
    pub fn real_results(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.results.len()).filter(|at| self.steps[self.results[*at]].dtype.is_real())
    }

    pub fn source(&self) -> String {
        let (steps, needed) = (self.steps, self.needed());
        let type_of = |index: usize| c_type(steps[index].dtype);
        let stream = |index: &usize| Some((*index, steps[*index].dtype, self.stream(*index)?));
        // Loads alone keep NA and NaN as they are.
        let always_exact = self.own().all(|step| step.action.operands().is_empty())
            || self.own().any(|step| tells_na_from_nan(step, |operand| steps[operand].dtype));
        let mut put = joined(0..self.outputs, |at| {
            format!("  store_pack(outputs.out{at} + index, values, &Values::result{at});\n")
        });
        if let Some(at) = self.results.iter().position(|step| Some(*step) == self.keeps) {
            put += &format!("  keep(word, values, &Values::result{at});\n");
        }
        let results = || self.results.iter().enumerate();
        format!(
            kernel_file!("stage.cuh.in"),
            streams = streams(needed.iter().filter_map(stream)),
            line = joined(self.line_fields(), |(field, _)| format!("  {field};\n")),
            values = joined(results(), |(at, step)| format!("  {} result{at};\n", type_of(*step))),
            always_exact = always_exact,
            divides = needed.iter().any(|index| self.division(*index).is_some()),
            steps = joined(&needed, |at| format!(
                "  const {} v{at} = {};\n",
                type_of(*at),
                self.value(*at)
            )),
            results = joined(&self.results, |step| format!("v{step}, ")),
            has_nan = joined(self.real_results(), |at| format!(" | missing(values.result{at})")),
            put = put,
        )
    }
}

pub fn joined<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect()
}
