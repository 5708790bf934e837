//! Decides which programs are interpreted rather than compiled, and runs those.
//!
//! The interpreting kernel knows only single elements. It leaves the operand of a reduction or a scan
//! in memory, for a plain kernel that only loads and reduces. There are few of those.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use gpuvec_core::program::{dependencies, Access, Action, Program, Space, Step};
use gpuvec_core::Result;
use lru::LruCache;

use super::arguments::{add_arguments, arguments};
use super::lines::{code_of, line_kernel};
use super::tiling::Tiling;
use super::Launcher;
use crate::context::Current;
use crate::render::interpreter::{code, MAX_STEPS, MAX_WORDS};
use crate::render::{Kernel, THREADS};

/// Up to this length the interpreter takes microseconds.
const MAX_LEN: usize = 1 << 17;
/// Room for the values of one step of such a program; and twice that for its reductions and scans.
const VALUES_BYTES: usize = MAX_LEN * size_of::<f64>();
pub const MEMORY_BYTES: usize = 3 * VALUES_BYTES;
/// Once a program has run this often, another thread compiles it. Loading the kernel takes about as
/// long as the interpreter has lost by then.
const MAX_USES: u32 = 200;
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(512).unwrap();

const LOAD: Action = Action::Load { input: 0, access: Access::Full };

static ENABLED: AtomicBool = AtomicBool::new(true);

/// For tests, whose small arrays must reach the compiled kernels too. Returns the setting before.
pub fn set_interpreting(enabled: bool) -> bool {
    ENABLED.swap(enabled, Ordering::Relaxed)
}

pub struct Interpreter {
    /// Where it leaves values for another kernel.
    values: u64,
    uses: LruCache<Vec<Step>, u32>,
}

/// A program that is to be interpreted.
struct Admitted<'a> {
    program: &'a Program,
    /// That of each step. A reduction or a scan has the code of a load.
    codes: Vec<u64>,
    /// For each reduction or scan that has run, where its values are.
    results: Vec<Option<u64>>,
}

/// The room that the values of a step take, in whole packs.
fn room(program: &Program, step: &Step) -> usize {
    program.len_of(step.space).next_multiple_of(4) * size_of::<f64>()
}

impl Interpreter {
    /// `memory` has [`MEMORY_BYTES`].
    pub fn new(memory: u64) -> Self {
        Self { values: memory, uses: LruCache::new(REMEMBERED) }
    }
}

impl<'a> Admitted<'a> {
    /// `None` if the interpreting kernel cannot run the program.
    fn new(program: &'a Program) -> Option<Self> {
        let steps = &program.steps;
        let code = |step: &Step| match step.action.spans_line() {
            true => code(steps, &Step::new(step.dtype, LOAD)),
            false => code(steps, step),
        };
        let codes = steps.iter().map(code).collect::<Option<Vec<u64>>>()?;
        let spanning = || steps.iter().filter(|step| step.action.spans_line());
        let fits = arguments(program).len() + spanning().count() <= MAX_WORDS
            && spanning().map(|step| room(program, step)).sum::<usize>()
                <= MEMORY_BYTES - VALUES_BYTES;
        fits.then(|| Admitted { program, codes, results: vec![None; steps.len()] })
    }

    /// The `Code` and `Job` structs of `interpreter.cu`, to store each of some steps at an address, for
    /// `range` of `space`.
    fn encode(&self, wanted: &[(usize, u64)], space: Space, range: Range<usize>) -> [Vec<u64>; 2] {
        let (program, steps) = (self.program, &self.program.steps);
        let roots: Vec<usize> = wanted.iter().map(|(step, _)| *step).collect();
        let needed = dependencies(steps, &roots, |step| steps[step].action.spans_line());
        let (mut all, mut words, mut numbers) = (vec![0], Vec::new(), vec![0; steps.len()]);
        for (index, step) in steps.iter().enumerate().filter(|(index, _)| needed[*index]) {
            let own_space = if step.space == space { Space::Element } else { step.space };
            let operands =
                step.action.operands().iter().rfold(0, |bytes, at| bytes << 8 | numbers[*at]);
            numbers[index] = all[0];
            all[0] += 1;
            all.push(
                self.codes[index]
                    | (own_space as u64) << 14
                    | (words.len() as u64) << 16
                    | operands << 24,
            );
            words.extend(self.results[index]);
            add_arguments(program, step, &mut words);
        }
        all.resize(1 + MAX_STEPS, 0);
        all.extend(&words);
        all.resize(1 + MAX_STEPS + MAX_WORDS, 0);

        let lines = program.lines.filter(|_| space == Space::Element);
        let [inner, along] = lines.map_or([0; 2], |lines| [lines.inner, lines.along]);
        let mut job =
            [range.start, range.end, inner, along, wanted.len()].map(|n| n as u64).to_vec();
        for &(step, address) in wanted {
            job.extend([address, numbers[step], steps[step].dtype.size() as u64]);
        }
        job.resize(5 + 3 * Program::MAX_OUTPUTS, 0);
        [all, job]
    }
}

impl Launcher {
    /// `kernel` gives the one that would otherwise run the program.
    fn admit<'a>(
        &mut self,
        current: &Current,
        program: &'a Program,
        kernel: impl FnOnce() -> Kernel,
    ) -> Result<Option<Admitted<'a>>> {
        let steps = &program.steps;
        if program.len > MAX_LEN || steps.len() > MAX_STEPS || !ENABLED.load(Ordering::Relaxed) {
            return Ok(None);
        }
        if gpuvec_core::replay::is_replaying() {
            return Ok(None);
        }
        let uses = self.interpreter.uses.get_or_insert_mut_ref(steps, || 0);
        *uses = uses.saturating_add(1);
        if *uses > MAX_USES && self.kernels.is_ready(current, kernel())? {
            return Ok(None);
        }
        Ok(Admitted::new(program))
    }

    /// # Safety
    /// Each address has room for the range.
    unsafe fn execute(
        &mut self,
        current: &Current,
        admitted: &Admitted,
        wanted: &[(usize, u64)],
        (space, range): (Space, Range<usize>),
    ) -> Result<()> {
        let blocks = range.len().div_ceil(THREADS);
        let [code, job] = admitted.encode(wanted, space, range);
        // SAFETY: the parameters are those of interpreter.cu, and the program holds its inputs.
        unsafe { self.kernels.launch(current, Kernel::Interpreter, blocks, &[&code, &job]) }
    }

    /// For a program without lines. Says whether it has stored the range of each result.
    ///
    /// # Safety
    /// Each output has room for the range.
    pub(super) unsafe fn interpret(
        &mut self,
        current: &Current,
        program: &Program,
        range: Range<usize>,
        outputs: &[u64],
        kernel: impl FnOnce() -> Kernel,
    ) -> Result<bool> {
        let Some(admitted) = self.admit(current, program, kernel)? else { return Ok(false) };
        let wanted: Vec<_> = program.outputs.iter().copied().zip(outputs.iter().copied()).collect();
        // SAFETY: by the caller's promise.
        unsafe { self.execute(current, &admitted, &wanted, (Space::Element, range)) }.map(|()| true)
    }

    /// Says whether it has stored the results.
    ///
    /// # Safety
    /// As for [`Launcher::run_lines`].
    pub(super) unsafe fn interpret_lines(
        &mut self,
        current: &Current,
        program: &Program,
        tiling: Tiling,
        outputs: &[u64],
    ) -> Result<bool> {
        let kernel = || Kernel::Lines(line_kernel(code_of(program), tiling).0);
        let Some(mut admitted) = self.admit(current, program, kernel)? else { return Ok(false) };
        let mut wanted: Vec<_> =
            program.outputs.iter().copied().zip(outputs.iter().copied()).collect();
        let (steps, values) = (&program.steps, self.interpreter.values);
        let mut free = values + VALUES_BYTES as u64;
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.action.spans_line()) {
            if admitted.results[index].is_some() {
                continue;
            }
            let from = step.action.operands()[0];
            let source = match (&steps[from], admitted.results[from]) {
                (Step { space: Space::Element, .. }, Some(address)) => address,
                (
                    &Step {
                        space: Space::Element,
                        action: Action::Load { input, access: Access::Full },
                        ..
                    },
                    _,
                ) => program.inputs[input].buffer.address(),
                _ => {
                    let all = (Space::Element, 0..program.len);
                    // SAFETY: a program that is interpreted fits there.
                    unsafe { self.execute(current, &admitted, &[(from, values)], all) }?;
                    values
                }
            };

            // All reductions of those values share a kernel, and write straight to their outputs.
            let (mut plain, mut addresses) = (vec![Step::new(steps[from].dtype, LOAD)], Vec::new());
            for (other, own) in steps.iter().enumerate().filter(|(_, own)| own.space == step.space)
            {
                let action = match own.action {
                    _ if own.action.operands() != [from] || admitted.results[other].is_some() => {
                        continue
                    }
                    Action::Reduce { reduction, .. } => Action::Reduce { reduction, from: 0 },
                    Action::Scan { reduction, .. } => Action::Scan { reduction, from: 0 },
                    _ => continue,
                };
                let output = wanted
                    .iter()
                    .position(|wanted| wanted.0 == other && own.space == program.output_space);
                let address = output.map_or(free, |at| wanted.remove(at).1);
                free += room(program, own) as u64;
                plain.push(Step { action, ..*own });
                addresses.push(address);
                admitted.results[other] = Some(address);
            }
            let results = (1..plain.len()).collect();
            let kernel = (plain, results, step.space);
            // SAFETY: the source has the program's elements, and `admit` has found room for the results.
            unsafe {
                self.launch_lines(
                    current,
                    kernel,
                    &[source, program.len as u64],
                    tiling,
                    &addresses,
                )
            }?;
        }
        if !wanted.is_empty() {
            let all = (program.output_space, 0..program.output_len());
            // SAFETY: by the caller's promise.
            unsafe { self.execute(current, &admitted, &wanted, all) }?;
        }
        Ok(true)
    }

    /// The steps and arguments with which `kernel` is to read the program. For one that is interpreted
    /// they only load its values, which last until the next call.
    pub(super) fn source(
        &mut self,
        current: &Current,
        program: &Program,
        kernel: impl FnOnce(Vec<Step>) -> Kernel,
    ) -> Result<(Vec<Step>, Vec<u64>)> {
        let (load, values) = (vec![Step::new(program.dtype(), LOAD)], self.interpreter.values);
        let (range, kernel) = (0..program.len, || kernel(program.steps.clone()));
        // SAFETY: a program that is interpreted fits there.
        let interpret = || unsafe { self.interpret(current, program, range, &[values], kernel) };
        if program.steps != load && interpret()? {
            return Ok((load, vec![values, program.len as u64]));
        }
        Ok((program.steps.clone(), arguments(program)))
    }
}
