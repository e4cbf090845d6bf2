//! How large a program may be. Past any of these it is refused with `error[LIMIT]`.

/// Bytes in one source or embedded file.
pub const FILE_BYTES: usize = 16 << 20;
/// Files that are being imported at one time.
pub const IMPORT_DEPTH: usize = 200;
/// Expressions, patterns, types and modules around one of them. Chains, such as `a + b + c`, do not count.
pub const NESTING: usize = 1_000;
/// Links in an expression, pattern or type, together with those of the ones around it.
pub const CHAIN: usize = 200_000;
/// Parts in one type, were it written out.
pub const TYPE_SIZE: usize = 10_000;
/// Aliases in a row, each declared after the one that names it.
pub const EARLY_ALIASES: usize = 100_000;
/// Copies of functions that specialisation makes, with the derived ones.
pub const COPIES: usize = 100_000;
/// Bytes of code and data in the module.
pub const MODULE_BYTES: usize = 128 << 20;

// What WebAssembly engines accept.
pub const LOCALS: usize = 50_000;
pub const FUNCTION_BYTES: usize = 7_654_321;
pub const FUNCTIONS: usize = 1_000_000;

/// The compiler's own stack, which every pass shares: enough for the longest `CHAIN`, even unoptimised.
pub const STACK_BYTES: usize = 1 << 30;
