// Which values are worth masking away from their name, and how to find them in a file of settings.

/** Anything shorter is masked only beside its name, as it would mangle other text. */
export const SHORTEST_KNOWN = 6;
/** The same goes for words, as in `token = "user-name"`, and for what holds no secret wherever it stands. */
export const WORDS = /^(?:[A-Z]?[a-z]{2,}(?![a-z])|[A-Z]{2,}(?![A-Za-z])|[ _./:-])+$/;
export const HARMLESS = /^(?:[\d.]{0,7}|true|false|yes|no|on|off|[~.]{0,2}(?:\/[\w.:@-]*)+)$/i;
export const STOCK_PASSWORD = /^(?:password|postgres|secret|example|testing|changeme)$/i;
/** A setting, after any line number or sign that a listing puts before it. */
export const SETTING = new RegExp(
  String.raw`^(?:\s*\d+[\t→:]|\S+:(?=\w+=)|[-+])?\s*` +
    String.raw`(?<name>(?:export )?"?(?:[A-Z_][A-Z\d_]{0,60}|[a-z_](?:[a-z_.-]|[A-Z][a-z]{2}){1,60})"? ?(?:=(?!=)|: ) ?)?(?<value>.*)`,
);
