//! Runs a program with the interpreting kernel.
//!
//! That kernel knows only single elements. It leaves the operand of a reduction or a scan in memory,
//! for a plain kernel that only loads and reduces. There are few of those, and `precompile.rs` lists them.

use std::ops::Range;

use gpuvec_core::program::{dependencies, Access, Action, Program, Space, Step};
use gpuvec_core::{stats, DType, Result};

use super::arguments::{add_arguments, arguments, scalar_word};
use super::lines::{code_of, line_kernel, Code};
use super::tiling::Tiling;
use super::Launcher;
use crate::context::Current;
use crate::render::interpreter::{code, Repertoire, MAX_SLOTS, MAX_STEPS, MAX_WORDS};
use crate::render::{Kernel, THREADS};

/// The kernel finds an element's line in 32 bits.
const MAX_LEN: usize = 1 << 31;

/// The steps of a program that only loads its one input.
pub(super) fn plain_load(dtype: DType) -> Vec<Step> {
    vec![Step::new(dtype, Action::Load { input: 0, access: Access::Full })]
}

/// The same followed by `step`, which is a reduction or a scan.
pub(super) fn plain_lines(dtype: DType, step: &Step) -> Code {
    let mut step = step.clone();
    if let Action::Reduce { from, .. } | Action::Scan { from, .. } = &mut step.action {
        *from = 0;
    }
    let space = step.space;
    ([plain_load(dtype), vec![step]].concat(), vec![1], space)
}

/// A program that is to be interpreted.
struct Admitted<'a> {
    program: &'a Program,
    repertoire: Repertoire,
    /// That of each step. A reduction or a scan has the code of a load.
    codes: Vec<u64>,
    /// The memory for values that another kernel reads.
    staged: u64,
    /// For each reduction or scan that has run, where its values are.
    results: Vec<Option<u64>>,
}

/// The room that the values of a step take, in whole packs.
fn room(program: &Program, step: &Step) -> usize {
    (program.len_of(step.space) * step.dtype.size()).next_multiple_of(4 * size_of::<f64>())
}

/// The operands that the kernel reads. It loads the result of a reduction or a scan.
fn operands(step: &Step) -> &[usize] {
    if step.action.spans_line() {
        &[]
    } else {
        step.action.operands()
    }
}

/// Gives each of the `needed` steps a slot, which is free again after the last use of its value. Few
/// slots stay in the cache. `None` if there are too few.
fn slots(steps: &[Step], needed: &[bool], roots: &[usize]) -> Option<Vec<u64>> {
    let in_order = || steps.iter().enumerate().filter(|(index, _)| needed[*index]);
    let mut last_use = vec![usize::MAX; steps.len()];
    for (index, step) in in_order() {
        step.action.operands().iter().for_each(|operand| last_use[*operand] = index);
    }
    roots.iter().for_each(|root| last_use[*root] = usize::MAX);
    let (mut slots, mut taken) = (vec![0; steps.len()], 0u64);
    for (index, step) in in_order() {
        let ended = |operand: &&usize| needed[**operand] && last_use[**operand] == index;
        step.action.operands().iter().filter(ended).for_each(|own| taken &= !(1 << slots[*own]));
        slots[index] = Some(taken.trailing_ones()).filter(|slot| *slot < MAX_SLOTS)?.into();
        taken |= 1 << slots[index];
    }
    Some(slots)
}

impl<'a> Admitted<'a> {
    /// `None` if the interpreting kernel cannot run the program.
    fn new(program: &'a Program) -> Option<Self> {
        let steps = &program.steps;
        let code = |step: &Step| match step.action.spans_line() {
            true => code(steps, &plain_load(step.dtype)[0]),
            false => code(steps, step),
        };
        let (codes, needs): (Vec<u64>, Vec<Repertoire>) =
            steps.iter().map(code).collect::<Option<_>>()?;
        // A constant takes a word, as does the address of a result.
        let further = steps
            .iter()
            .filter(|step| step.action.spans_line() || matches!(step.action, Action::Constant(_)));
        let fits = program.len <= MAX_LEN
            && steps.len() <= MAX_STEPS
            && arguments(program).len() + further.count() <= MAX_WORDS;
        fits.then(|| Admitted {
            program,
            repertoire: needs.into_iter().fold(Repertoire::Basic, Ord::max),
            codes,
            staged: 0,
            results: vec![None; steps.len()],
        })
    }

    /// Whether there are slots enough for each launch that the program may take.
    fn has_slots(&self) -> bool {
        let (steps, outputs) = (&self.program.steps, &self.program.outputs);
        let spanning = steps.iter().filter(|step| step.action.spans_line());
        // Some of the results take no more slots than all do.
        let mut launches = spanning.map(|step| step.action.operands()).chain([&outputs[..]]);
        steps.len() <= MAX_SLOTS as usize || launches.all(|roots| self.plan(roots).is_some())
    }

    /// Which steps the `roots` need, and their slots.
    fn plan(&self, roots: &[usize]) -> Option<(Vec<bool>, Vec<u64>)> {
        let steps = &self.program.steps;
        let needed = dependencies(steps, roots, |step| steps[step].action.spans_line());
        slots(steps, &needed, roots).map(|slots| (needed, slots))
    }

    /// The `Code` and `Job` structs of `interpreter.cu`, to store each of some steps at an address, for
    /// `range` of `space`.
    fn encode(&self, wanted: &[(usize, u64)], space: Space, range: Range<usize>) -> [Vec<u64>; 2] {
        let (program, steps) = (self.program, &self.program.steps);
        let roots: Vec<usize> = wanted.iter().map(|(step, _)| *step).collect();
        let (needed, slots) = self.plan(&roots).expect("an admitted program has slots enough");
        let (mut all, mut words) = (vec![0], Vec::new());
        for (index, step) in steps.iter().enumerate().filter(|(index, _)| needed[*index]) {
            let own_space = if step.space == space { Space::Element } else { step.space };
            let operands = operands(step).iter().rfold(0, |bits, at| bits << 6 | slots[*at]);
            all[0] += 1;
            all.push(
                self.codes[index]
                    | (own_space as u64) << 12
                    | (words.len() as u64) << 14
                    | slots[index] << 22
                    | operands << 28,
            );
            words.extend(self.results[index]);
            if let Action::Constant(bits) = step.action {
                words.push(scalar_word(f64::from_bits(bits), step.dtype));
            }
            add_arguments(program, step, &mut words);
        }
        all.resize(1 + MAX_STEPS, 0);
        all.extend(&words);
        all.resize(1 + MAX_STEPS + MAX_WORDS, 0);

        let lines = program.lines.filter(|_| space == Space::Element);
        let [inner, along] = lines.map_or([0; 2], |lines| [lines.inner, lines.along]);
        assert!(wanted.len() <= Program::MAX_OUTPUTS);
        let mut job =
            [range.start, range.end, inner, along, wanted.len()].map(|n| n as u64).to_vec();
        for &(step, address) in wanted {
            job.extend([address, slots[step], steps[step].dtype.size() as u64]);
        }
        job.resize(5 + 3 * Program::MAX_OUTPUTS, 0);
        [all, job]
    }
}

/// The input that a step only loads, in order.
fn whole_input(program: &Program, step: &Step) -> Option<u64> {
    match (step.space, &step.action) {
        (Space::Element, Action::Load { input, access: Access::Full }) => {
            Some(program.inputs[*input].buffer.address())
        }
        _ => None,
    }
}

impl Launcher {
    /// For `len` elements of a program, and `staged` bytes of values for other kernels. `kernel` gives
    /// the one that would otherwise run it.
    fn admit<'a>(
        &mut self,
        current: &Current,
        program: &'a Program,
        [len, staged]: [usize; 2],
        kernel: impl FnOnce() -> Kernel,
    ) -> Result<Option<Admitted<'a>>> {
        if !self.prefers_interpreter(program, len, kernel)? {
            return Ok(None);
        }
        match Admitted::new(program).filter(Admitted::has_slots) {
            Some(admitted) if self.has_interpreter(admitted.repertoire)? => {
                Ok(self.staged.take(current, staged)?.map(|staged| Admitted { staged, ..admitted }))
            }
            _ => Ok(None),
        }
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
        let (kernel, blocks) =
            (Kernel::Interpreter(admitted.repertoire), range.len().div_ceil(THREADS));
        // A kernel that a recording has merged may have more results than one launch stores.
        wanted.chunks(Program::MAX_OUTPUTS).try_for_each(|wanted| {
            let [code, job] = admitted.encode(wanted, space, range.clone());
            stats::INTERPRETED.add(1);
            // SAFETY: the parameters are those of interpreter.cu, and the program holds its inputs.
            unsafe { self.kernels.launch(current, kernel.clone(), blocks, &[&code, &job]) }
        })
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
        let Some(admitted) = self.admit(current, program, [range.len(), 0], kernel)? else {
            return Ok(false);
        };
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
        let steps = &program.steps;
        let spanning = || steps.iter().enumerate().filter(|(_, step)| step.action.spans_line());
        // The staged memory has the operand of one reduction or scan, and then the results of all.
        let computed = spanning().map(|(_, step)| &steps[step.action.operands()[0]]);
        let operand_bytes = computed
            .filter(|operand| whole_input(program, operand).is_none())
            .map(|operand| room(program, &plain_load(operand.dtype)[0]))
            .fold(0, usize::max);
        let bytes = operand_bytes + spanning().map(|(_, step)| room(program, step)).sum::<usize>();
        let kernel = || Kernel::Lines(line_kernel(code_of(program), tiling).0);
        let Some(mut admitted) = self.admit(current, program, [program.len, bytes], kernel)? else {
            return Ok(false);
        };
        let mut wanted: Vec<_> =
            program.outputs.iter().copied().zip(outputs.iter().copied()).collect();
        let (mut free, mut staged_operand) = (admitted.staged + operand_bytes as u64, None);
        for (index, step) in spanning() {
            let from = step.action.operands()[0];
            let scanned = admitted.results[from].filter(|_| steps[from].space == Space::Element);
            let stored = scanned.or_else(|| whole_input(program, &steps[from]));
            if stored.is_none() && staged_operand.replace(from) != Some(from) {
                let all = (Space::Element, 0..program.len);
                // SAFETY: the staged memory has room for any operand.
                unsafe { self.execute(current, &admitted, &[(from, admitted.staged)], all) }?;
            }
            let is_output =
                |own: &(usize, u64)| own.0 == index && step.space == program.output_space;
            let address = wanted.iter().position(is_output).map_or(free, |at| wanted.remove(at).1);
            free += room(program, step) as u64;
            admitted.results[index] = Some(address);
            let (code, source) =
                (plain_lines(steps[from].dtype, step), stored.unwrap_or(admitted.staged));
            // SAFETY: the source has the program's elements, and there is room for the result.
            unsafe {
                self.launch_lines(current, code, &[source, program.len as u64], tiling, &[address])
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
        let load = plain_load(program.dtype());
        let sizes = [program.len, room(program, &load[0])];
        if program.steps != load {
            let kernel = || kernel(program.steps.clone());
            if let Some(admitted) = self.admit(current, program, sizes, kernel)? {
                let (wanted, all) = ([(program.outputs[0], admitted.staged)], 0..program.len);
                // SAFETY: the staged memory has room for the result.
                unsafe { self.execute(current, &admitted, &wanted, (Space::Element, all)) }?;
                return Ok((load, vec![admitted.staged, program.len as u64]));
            }
        }
        Ok((program.steps.clone(), arguments(program)))
    }
}
