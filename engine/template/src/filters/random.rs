//! `random` and `shuffle`. With a seed they give what Python's generator gives.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};
use playbox_value::{Args, Error, Result, Value, bail};
use ring::rand::SystemRandom;
use sha2::{Digest, Sha512};

use crate::jinja::support::{against_rule, bounded_items, bytes, given, wrong_type};
use crate::jinja::{Library, Scope, Takes};

pub fn register(library: &mut Library) {
    library.filter("random", random).takes(Takes::Containers).volatile();
    library.filter("shuffle", shuffle).takes(Takes::Containers).volatile();
}

fn random(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [start, step, seed] = args.bind(["start", "step", "seed"])?;
    let mut random = Random::new(seed)?;
    let Some(end) = input.to_big() else {
        let items = input.iterate().ok().filter(|_| !input.is_mapping());
        let items = items.ok_or_else(|| against_rule("random can only be used on a list or an integer", input))?;
        if start.into_iter().chain(step).any(Value::is_truthy) {
            bail!("start and step can only be used with an integer");
        }
        return random.choice(&items).cloned();
    };
    let whole = |argument| match given(argument) {
        Some(value) => value.to_big().ok_or_else(|| wrong_type("an integer", value)),
        None => Ok(BigInt::ZERO),
    };
    let (start, step) = (whole(start)?, Some(whole(step)?).filter(|step| !step.is_zero()).unwrap_or_else(|| 1.into()));
    let count = Integer::div_ceil(&(&end - &start), &step);
    if !count.is_positive() {
        bail!("there is no number from {start} to {end} in steps of {step}");
    }
    Value::integer(start + step * random.below(&count)?)
}

fn shuffle(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [seed] = args.bind(["seed"])?;
    // Ansible passes on whatever it cannot shuffle.
    let Ok(mut items) = input.iterate() else { return Ok(input.clone()) };
    Random::new(seed.filter(|seed| seed.is_truthy()))?.shuffle(items.make_mut())?;
    Ok(items.into())
}

pub enum Random {
    /// The system's generator, fit for passwords.
    System,
    Seeded(Box<Twister>),
}

impl Random {
    pub fn new(seed: Option<&Value>) -> Result<Random> {
        let big_endian = match given(seed) {
            None => return Ok(Random::System),
            Some(text @ (Value::Str(_) | Value::Bytes(_))) => {
                [bytes(text), Sha512::digest(bytes(text)).to_vec()].concat()
            }
            Some(Value::Float(number)) => float_hash(*number).to_be_bytes().to_vec(),
            Some(other) => {
                other.to_big().ok_or_else(|| wrong_type("a string or a number as the seed", other))?.to_bytes_be().1
            }
        };
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let mut key: Vec<u32> = big_endian.rchunks(4).map(word).collect();
        key.truncate(key.iter().rposition(|&word| word != 0).unwrap_or(0) + 1);
        Ok(Random::Seeded(Box::new(Twister::new(&key))))
    }

    fn word(&mut self) -> Result<u32> {
        match self {
            Random::Seeded(twister) => Ok(twister.next()),
            Random::System => ring::rand::generate::<[u8; 4]>(&SystemRandom::new())
                .map(|bytes| u32::from_le_bytes(bytes.expose()))
                .map_err(|_| Error::new("the system gave no random bytes")),
        }
    }

    /// Draws as many bits as `limit` has until the number is below it. `limit` is not zero.
    fn below(&mut self, limit: &BigInt) -> Result<BigInt> {
        let bits = limit.bits() as u32;
        loop {
            let words = (0..bits).step_by(32).map(|low| Ok(self.word()? >> 32_u32.saturating_sub(bits - low)));
            let number = BigInt::new(num_bigint::Sign::Plus, words.collect::<Result<_>>()?);
            if number < *limit {
                return Ok(number);
            }
        }
    }

    fn index(&mut self, length: usize) -> Result<usize> {
        Ok(self.below(&length.into())?.try_into().unwrap_or_default())
    }

    pub fn choice<'a, T>(&mut self, items: &'a [T]) -> Result<&'a T> {
        if items.is_empty() {
            bail!("there is nothing to choose from");
        }
        Ok(&items[self.index(items.len())?])
    }

    pub fn text(&mut self, alphabet: &[char], length: usize) -> Result<String> {
        (0..bounded_items(length)?).map(|_| self.choice(alphabet).copied()).collect()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) -> Result<()> {
        for last in (1..items.len()).rev() {
            items.swap(last, self.index(last + 1)?);
        }
        Ok(())
    }
}

/// Python's `hash()` of a float, as an unsigned word: its exact value modulo 2^61 - 1.
fn float_hash(number: f64) -> u64 {
    let (mantissa, exponent) =
        (number.to_bits() & ((1 << 52) - 1) | 1 << 52, (number.to_bits() >> 52 & 0x7ff) as i32 - 1075);
    let magnitude =
        if number == 0.0 { 0 } else { ((u128::from(mantissa) << exponent.rem_euclid(61)) % ((1 << 61) - 1)) as i64 };
    (if number < 0.0 { (-magnitude).min(-2) } else { magnitude }) as u64
}

const STATE_WORDS: usize = 624;

/// The Mersenne Twister, MT19937.
pub struct Twister {
    state: [u32; STATE_WORDS],
    position: usize,
}

impl Twister {
    fn new(key: &[u32]) -> Twister {
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        let mut state = [19_650_218; STATE_WORDS];
        for index in 1..STATE_WORDS {
            state[index] = spread(state[index - 1], 1_812_433_253).wrapping_add(index as u32);
        }
        let keyed = STATE_WORDS.max(key.len());
        for (step, index) in (1..STATE_WORDS).cycle().take(keyed + STATE_WORDS - 1).enumerate() {
            let (factor, addend) = match step % key.len() {
                part if step < keyed => (1_664_525, key[part].wrapping_add(part as u32)),
                _ => (1_566_083_941, (index as u32).wrapping_neg()),
            };
            state[index] = (state[index] ^ spread(state[index - 1], factor)).wrapping_add(addend);
            if index == STATE_WORDS - 1 {
                state[0] = state[index];
            }
        }
        state[0] = 1 << 31;
        Twister { state, position: 0 }
    }

    fn next(&mut self) -> u32 {
        let ahead = |distance: usize| self.state[(self.position + distance) % STATE_WORDS];
        let joined = ahead(0) & 1 << 31 | ahead(1) & !(1 << 31);
        let mut word = ahead(397) ^ joined >> 1 ^ ((joined & 1) * 0x9908_b0df);
        self.state[self.position] = word;
        self.position = (self.position + 1) % STATE_WORDS;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }
}
