//! The filters of `ansible.utils` for IP and hardware addresses.

mod address;
mod query;

use playbox_value::{Args, Error, Map, Result, Value, bail};

use super::numbers::to_integer;
use crate::jinja::support::{bounded_items, given, list, not_one_of, string, string_or};
use crate::jinja::{Library, Scope};
pub use address::Network;
use query::{ipaddr, usable_at};

/// Adds each filter under `ansible.utils`, and under `ansible.netcommon`, where they used to be.
macro_rules! add {
    ($library:ident, $($name:literal => $function:expr,)*) => {$(
        for name in [concat!("ansible.utils.", $name), concat!("ansible.netcommon.", $name)] {
            $library.filter(name, $function);
        }
    )*};
}

pub fn register(library: &mut Library) {
    add! { library,
        "ipaddr" => any_version,
        "ipv4" => |_, input, args| ipaddr(address_like(input)?, args.bind(["query"])?[0], Some(32)),
        "ipv6" => |_, input, args| ipaddr(address_like(input)?, args.bind(["query"])?[0], Some(128)),
        "ipwrap" => |_, input, args| wrap(address_like(input)?, args.bind(["query"])?[0]),
        "ipmath" => add_to_address,
        "ipsubnet" => subnet,
        "nthhost" => nth_host,
        "next_nth_usable" => |_, input, args| nth_usable(input, args, 1),
        "previous_nth_usable" => |_, input, args| nth_usable(input, args, -1),
        "network_in_network" => |_, input, args| Ok(holds(input, args.require(["test"])?[0], false).into()),
        "network_in_usable" => |_, input, args| Ok(holds(input, args.require(["test"])?[0], true).into()),
        "reduce_on_network" => reduce,
        "cidr_merge" => merge,
        "usable_range" => usable_range,
        "slaac" => slaac,
        "ip4_hex" => hexadecimal,
        "ipcut" => cut,
        "ipv6form" => ipv6_form,
        "hwaddr" => hardware,
        "macaddr" => hardware,
    }
}

fn network(value: &Value) -> Result<Network> {
    Network::read(value, None)
        .ok_or_else(|| Error::new(format!("You must pass a valid IP address; {value} is invalid")))
}

fn or_false(answer: Option<impl Into<Value>>) -> Value {
    answer.map_or(false.into(), Into::into)
}

/// Text that is no address gives false, but a null or a dictionary is a mistake.
fn address_like(input: &Value) -> Result<&Value> {
    match input {
        Value::Str(_) | Value::Int(_) | Value::Big(_) | Value::Bool(_) | Value::List(_) | Value::Tuple(_) => Ok(input),
        _ => Err(crate::jinja::support::wrong_type("an address or a list of them", input)),
    }
}

/// An address that is written without a prefix.
fn bare_address(value: &Value) -> Result<Network> {
    if string(value)?.contains('/') {
        bail!("You must pass a valid IP address; {value} is invalid");
    }
    network(value)
}

fn any_version(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [query, version, _] = args.bind(["query", "version", "alias"])?;
    let version = version.filter(|version| version.is_truthy()).map(to_integer).transpose()?;
    ipaddr(address_like(input)?, query, version.map(|version| if version == 4 { 32 } else { 128 }))
}

fn wrap(input: &Value, query: Option<&Value>) -> Result<Value> {
    if let Some(items) = input.as_list() {
        return items.iter().map(|item| wrap(item, None)).collect();
    }
    let found = if given(query).is_some() {
        ipaddr(input, query, None)?.is_truthy()
    } else {
        Network::read(input, None).is_some()
    };
    if found { ipaddr(input, Some(&"wrap".into()), None) } else { Ok(input.clone()) }
}

fn add_to_address(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    // Unlike `ipaddr`, this does not read a number as an address.
    if !input.to_str().contains(['.', ':']) {
        bail!("You must pass a valid IP address; {input} is invalid");
    }
    match network(input)?.shifted(to_integer(args.require(["amount"])?[0])?) {
        Some(sum) => Ok(sum.ip().into()),
        None => bail!("the result is outside the range of addresses"),
    }
}

fn subnet(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [query, index] = args.bind(["query", "index"])?;
    let Some(inner) = Network::read(input, None) else { return Ok(false.into()) };
    let Some(query) = given(query).filter(|query| **query != "") else { return Ok(inner.subnet().to_string().into()) };
    let Ok(prefix) = query.to_str().parse() else {
        let outer = network(query)?;
        if !outer.contains(inner) {
            bail!("{inner} is not in {outer}");
        }
        let position = (inner.first() - outer.first()).checked_shr(inner.bits - inner.prefix).unwrap_or(0);
        return Ok(position.saturating_add(1).to_string().into());
    };
    let Some(resized) = inner.with_prefix(prefix) else { return Ok(false.into()) };
    let index = given(index).and_then(|index| to_integer(index).ok());
    let found = match index {
        // For one address, the index picks among the ever smaller networks that hold it.
        _ if inner.is_single() => {
            let index = index.unwrap_or(0);
            let length = index.saturating_add((if index < 0 { inner.bits } else { prefix }).into());
            (prefix..inner.bits)
                .find(|&candidate| i128::from(candidate) == length)
                .and_then(|length| inner.with_prefix(length))
        }
        None if prefix < inner.prefix => bail!("{inner} has no subnets as large as /{prefix}"),
        None => return Ok((1_u128 << (prefix - inner.prefix).min(127)).to_string().into()),
        Some(index) => {
            let size = i128::try_from(resized.hostmask()).ok().and_then(|mask| mask.checked_add(1));
            size.and_then(|size| inner.nth(index.checked_mul(size)?)?.with_prefix(prefix))
        }
    };
    Ok(or_false(found.map(|found| found.subnet().to_string())))
}

fn nth_host(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let index = Some(args.require(["query"])?[0]).filter(|query| query.as_bool() != Some(false));
    let index = index.and_then(|query| to_integer(query).ok());
    let Some((network, index)) = Network::read(input, None).zip(index) else { return Ok(false.into()) };
    match network.nth(index) {
        None if index < 0 => bail!("{network} has fewer than {} addresses", index.unsigned_abs()),
        found => Ok(or_false(found.map(Network::ip))),
    }
}

fn nth_usable(input: &Value, args: &Args, direction: i128) -> Result<Value> {
    let distance = to_integer(args.require(["offset"])?[0])?.saturating_mul(direction);
    Ok(or_false(Network::read(input, None).map(|network| usable_at(network, distance))))
}

fn holds(outer: &Value, inner: &Value, only_usable: bool) -> bool {
    Network::read(outer, None).zip(Network::read(inner, None)).is_some_and(|(outer, inner)| {
        let usable = outer.usable().filter(|_| only_usable);
        outer.contains(inner)
            && usable.is_none_or(|usable| usable.contains(&inner.first()) && usable.contains(&inner.last()))
    })
}

fn reduce(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [outer] = args.require(["network"])?;
    Ok(list(input)?.iter().filter(|inner| holds(outer, inner, false)).collect())
}

fn merge(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let mut networks = list(input)?.iter().map(network).collect::<Result<Vec<_>>>()?;
    networks.sort_by_key(|network| network.subnet());
    match (string_or(args.bind(["action"])?[0], "merge")?, &networks[..]) {
        ("merge", _) => {}
        ("span", []) => return Ok(Value::None),
        ("span", [only]) => return Ok(only.to_string().into()),
        ("span", [first, ..]) => {
            let mut wider = (0..=first.prefix).rev().filter_map(|prefix| first.with_prefix(prefix));
            let span = wider.find(|span| networks.iter().all(|network| span.contains(*network)));
            return span
                .map(|span| span.subnet().to_string().into())
                .ok_or_else(|| Error::new("IPv4 and IPv6 cannot be spanned together"));
        }
        (other, _) => return Err(not_one_of("the action", other, &["merge", "span"])),
    }
    let mut merged: Vec<Network> = Vec::new();
    for mut network in networks {
        if merged.last().is_some_and(|last| last.contains(network)) {
            continue;
        }
        while let Some(parent) = network.prefix.checked_sub(1).and_then(|prefix| network.with_prefix(prefix))
            && merged.pop_if(|last| last.prefix == network.prefix && parent.contains(*last)).is_some()
        {
            network = parent;
        }
        merged.push(network.subnet());
    }
    Ok(merged.iter().map(Network::to_string).collect())
}

fn usable_range(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let unfit = |_| Error::new(format!("{input:?} does not appear to be an IPv4 or IPv6 network"));
    let ([], network) = (args.bind([])?, network(input).map_err(unfit)?);
    if network.address != network.first() {
        return Err(Error::new(format!("{input} has host bits set")));
    }
    let count = bounded_items(usize::try_from(network.hostmask()).unwrap_or(usize::MAX).saturating_add(1))?;
    let addresses: Value = (network.first()..=network.last()).map(|address| network.spell(address)).collect();
    Ok(Map::from([("usable_ips", addresses), ("number_of_ips", count.into())]).into())
}

fn slaac(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let hardware = hardware_address(&args.require(["query"])?[0].to_str());
    let address =
        Network::read(input, None).filter(|network| network.bits == 128).zip(hardware).map(|(network, hardware)| {
            let interface = (hardware >> 24 << 40 | 0xfffe << 24 | hardware & 0xff_ffff) ^ 1 << 57;
            network.spell(network.first().wrapping_add(interface.into()))
        });
    Ok(or_false(address))
}

fn hexadecimal(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let delimiter = string_or(args.bind(["delimiter"])?[0], "")?;
    let address = Some(bare_address(input)?).filter(|address| address.bits == 32 && input.to_str().contains('.'));
    let address = address.ok_or_else(|| Error::new(format!("{input:?} is not an IPv4 address")))?;
    Ok(address.groups().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(delimiter).into())
}

/// The first bits of an address, or the last if the amount is negative, regrouped from their start.
fn cut(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let (network, amount) = (bare_address(input)?, to_integer(args.require(["amount"])?[0])?);
    let binary = format!("{:01$b}", network.address, network.bits as usize).into_bytes();
    let length = amount.unsigned_abs().min(network.bits.into()) as usize;
    let kept = if amount < 0 { &binary[binary.len() - length..] } else { &binary[..length] };
    let numbers = |width| {
        kept.chunks(width).map(|group| group.iter().fold(0, |number, digit| number * 2 + u32::from(digit - b'0')))
    };
    Ok(match network.bits {
        32 => numbers(8).map(|byte| byte.to_string()).collect::<Vec<_>>().join(".").into(),
        _ => numbers(16).map(|group| format!("{group:x}")).collect::<Vec<_>>().join(":").into(),
    })
}

fn ipv6_form(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let network = bare_address(input)?;
    let padded = |width: usize| network.groups().map(|group| format!("{group:0width$x}")).collect::<Vec<_>>().join(":");
    match string(args.require(["format"])?[0])? {
        "x509" if network.bits == 32 => bail!("{input:?} is not an IPv6 address"),
        "expand" | "compress" if network.bits == 32 => Ok(network.ip().into()),
        "expand" => Ok(padded(4).into()),
        "x509" => Ok(padded(1).into()),
        "compress" => Ok(network.ip().into()),
        other => Err(not_one_of("the format", other, &["expand", "compress", "x509"])),
    }
}

/// A 48-bit address as one, two, three or six groups of hexadecimal digits, or as a decimal number.
fn hardware_address(text: &str) -> Option<u64> {
    if let Some(number) = text.parse().ok().filter(|number| !(11..=12).contains(&text.len()) && *number < 1 << 48) {
        return Some(number);
    }
    let groups: Vec<_> = text.split([':', '-', '.']).collect();
    let (shortest, width) = match groups.len() {
        1 => (11, 12),
        2 => (5, 6),
        3 => (1, 4),
        6 => (1, 2),
        _ => return None,
    };
    groups.iter().try_fold(0, |address, group| {
        let fits = (shortest..=width).contains(&group.len()) && !group.starts_with('+');
        Some(address << (4 * width) | u64::from_str_radix(group, 16).ok().filter(|_| fits)?)
    })
}

fn hardware(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let query = string_or(args.bind(["query", "alias"])?[0], "")?;
    let Some(address) = hardware_address(&input.to_str()) else {
        return if matches!(query, "" | "bool") {
            Ok(Value::None)
        } else {
            bail!("{input:?} is not a hardware address")
        };
    };
    let grouped = |digits: usize, width: usize, separator| {
        let group = |place: usize| format!("{:0width$x}", address >> (4 * digits * place) & ((1 << (4 * digits)) - 1));
        (0..12 / digits).rev().map(group).collect::<Vec<_>>().join(separator)
    };
    Ok(match query {
        "" => input.to_str().into(),
        "bool" => true.into(),
        "int" => address.into(),
        "bare" => format!("{address:012X}").into(),
        "cisco" => grouped(4, 4, ".").into(),
        "eui48" | "win" => grouped(2, 2, "-").to_uppercase().into(),
        "linux" => grouped(2, 2, ":").into(),
        "unix" => grouped(2, 1, ":").into(),
        "pgsql" | "postgresql" | "psql" => grouped(6, 6, ":").into(),
        other => {
            return Err(not_one_of(
                "the query",
                other,
                &["bare", "bool", "cisco", "eui48", "int", "linux", "pgsql", "unix"],
            ));
        }
    })
}
