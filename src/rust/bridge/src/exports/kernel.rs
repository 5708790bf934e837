//! The user's CUDA kernels. `kernel-create.R` describes the list that defines one.

use gpuvec_core::kernel::{Argument, Kernel, Parameter, Request, Signature, Source, Type};
use gpuvec_core::{na, DType, Device};
use sha2::{Digest, Sha256};

use super::convert::{counts, result, shared_device};
use super::routines::routines;
use crate::altrep::{array_of, handle_of};
use crate::object::Object;
use crate::signal::Result;
use crate::{host, r, session};

fn owned<T: for<'a> From<&'a str>>(strings: &Object) -> Vec<T> {
    strings.texts().map(T::from).collect()
}

/// A list of the kernel's full name, the names of its parameters, and their declarations.
fn kernel_signature(code: &Object, name: &Object) -> Result<Object> {
    let signature = Signature::read(code.text(), (!name.is_null()).then(|| name.text()))?;
    let column = |field: fn(&Parameter) -> &str| {
        Object::strings(&signature.parameters.iter().map(field).collect::<Vec<&str>>())
    };
    Ok(Object::list(&[
        Object::strings(&[&signature.name])?,
        column(|parameter| &parameter.name)?,
        column(|parameter| &parameter.declaration)?,
    ])?)
}

/// A digest of strings.
fn kernel_key(strings: &Object) -> Result<Object> {
    let add = |digest: Sha256, text: &str| digest.chain_update(text).chain_update([0]);
    Ok(Object::strings(&[&format!("{:x}", strings.texts().fold(Sha256::new(), add).finalize())])?)
}

fn with_kernel<T>(definition: &Object, body: impl FnOnce(&Kernel) -> Result<T>) -> Result<T> {
    let [_format, key, signature, source] = definition.fields();
    let [name, names, declarations] = signature.fields();
    let parameters = owned(&names).into_iter().zip(owned(&declarations));
    let parameters = parameters.map(|(name, declaration)| Parameter { name, declaration });
    let signature = Signature { name: name.text().to_owned(), parameters: parameters.collect() };
    let source = || {
        let [code, file_name, flags, folders, paths, texts] = source.fields();
        let own_folders = r::call_package(c"header_folders")?;
        Ok(Source {
            code: code.text().to_owned(),
            file_name: file_name.text().to_owned(),
            flags: owned(&flags),
            folders: [owned(&folders), owned(&own_folders)].concat(),
            headers: owned(&paths).into_iter().zip(owned(&texts)).collect(),
        })
    };
    body(&Kernel { key: key.text(), signature: &signature, source: &source })
}

fn kernel_load(definition: &Object) -> Result<Object> {
    with_kernel(definition, |kernel| Ok(session::current()?.load_kernel(kernel)?))?;
    Ok(Object::null())
}

/// R's own numbers are converted to the parameter's type, and a gpuvec never is.
fn argument(
    value: &Object,
    (parameter, wanted): (&Parameter, Type),
    donate: bool,
    device: &'static Device,
) -> Result<Argument> {
    let (own, len) = host::describe(value)?;
    let (Type::Input(dtype) | Type::Output(dtype)) = wanted else {
        if len != 1 {
            return Err(parameter.refusal(&format!("one number, not {len}")).into());
        }
        return Ok(Argument::Number(match handle_of(value)? {
            Some(handle) => handle.array(|| Ok(device))?.to_doubles()?[0],
            None => host::scalar(value)?,
        }));
    };
    if value.has_gpuvec_class() || handle_of(value)?.is_some() {
        let expendable = donate && handle_of(value)?.is_some();
        return Ok(Argument::Array(array_of(value, || Ok(device))?, expendable.into()));
    }
    if dtype == DType::Integer && own.is_real() {
        let is_exact = |value: &f64| dtype.narrow(*value) == *value || na::is_na(*value);
        if !value.doubles()?.iter().all(is_exact) {
            return Err(parameter.refusal("whole numbers that R's integers can hold").into());
        }
    }
    let dtype = if dtype == DType::Integer { own.min(dtype) } else { dtype };
    Ok(Argument::Array(host::upload(device, value, dtype)?, 0))
}

/// Gives a list with an array in the place of each output, and otherwise `NULL`. `request` is a
/// list of the threads, the grid, the block and the shared bytes.
fn kernel_call(
    definition: &Object,
    values: &Object,
    request: &Object,
    donate: &Object,
) -> Result<Object> {
    let [threads, grid, block, shared] = request.fields();
    let (threads, grid, block) = (counts(&threads)?, counts(&grid)?, counts(&block)?);
    let request = Request { threads, grid, block, shared: shared.count()? };
    let (device, donate) = (shared_device(values.items())?, donate.flag()?);
    let (types, outputs) = with_kernel(definition, |kernel| {
        let interface = device.load_kernel(kernel)?;
        let wanted = kernel.signature.parameters.iter().zip(interface.types.iter().copied());
        let arguments = values.items().zip(wanted);
        let arguments = arguments.map(|(value, wanted)| argument(&value, wanted, donate, device));
        let arguments = arguments.collect::<Result<Vec<Argument>>>()?;
        let outputs = device.call_kernel(kernel, &interface, &arguments, &request)?;
        Ok((interface.types, outputs))
    })?;
    let is_output = |wanted: &Type| matches!(wanted, Type::Output(_));
    for (value, _) in values.items().zip(&types).filter(|(_, wanted)| donate && is_output(wanted)) {
        if let Some(handle) = handle_of(&value)? {
            handle.array(|| Ok(device))?.check_may_free()?;
            handle.free();
        }
    }
    let mut outputs = outputs.into_iter().map(result);
    let place = |wanted: &Type| is_output(wanted).then(|| outputs.next()).flatten();
    let places = types.iter().map(place).map(|output| output.unwrap_or(Ok(Object::null())));
    Ok(Object::list(&places.collect::<Result<Vec<Object>>>()?)?)
}

routines! {
    kernel_signature(code, name),
    kernel_key(strings),
    kernel_load(definition),
    kernel_call(definition, values, request, donate),
}
