// Finds a secret that has no name, by its place in a command, a URL or a header.

import { type Span, spansOf } from "./span.ts";
import { ARGUMENTS, BARE, LIKELY, QUOTE, QUOTED, type SecretPlace, valueAfter } from "./value-patterns.ts";

/** `clue` is a quick pattern that every match contains. Only a line that has it is searched. */
export const PLACES: (SecretPlace & { clue: string })[] = [
  {
    name: "a sentence or a table",
    example: "The password is §",
    clue: "pass[wp]",
    patterns: valueAfter(
      String.raw`pass(?:word|phrase)(?: is| for \S{1,40}:|:?\*\*:?|"?>| \|)?[ \t]{0,3}(?<!\w)${LIKELY}`,
    ),
  },
  {
    name: "Redis's and Java's settings",
    example: "requirepass §",
    clue: "[ey]pass",
    patterns: valueAfter(String.raw`(?:require|store|key)pass[ \t]{1,3}${LIKELY}`),
  },
  {
    name: "Python's pair of a user and a password",
    example: 'auth=("admin", "§")',
    clue: "auth=",
    patterns: valueAfter(String.raw`\bauth=\([^,\n]{1,60}, ?(?=${QUOTE})${LIKELY}`),
  },
  {
    name: "the argument after a user's name",
    example: 'request.SetBasicAuth("admin", "§")',
    clue: String.raw`(?:login|sign_?in|auth|authenticate|credentials?|connection)\(`,
    patterns: [
      String.raw`(?:login|sign_?in|basic_?auth|authenticate|credentials?|getconnection\([^,\n]{1,200}(?=,))[(,] ?` +
        String.raw`[^,()\n]{1,80}, ?${QUOTED}`,
    ],
  },
  {
    name: "the input of a command that takes a secret",
    example: "echo § | docker login -u app --password-stdin",
    clue: "-stdin|sudo -S|secret |env add|chpasswd",
    patterns: valueAfter(
      String.raw`\b(?:echo (?:-n )?|printf (?:\W?%s\W? )?)` +
        String.raw`(?=[^\n|]{3,200}\|[^\n|]{0,100}(?:-stdin|sudo -S|secret (?:set|put)|env add|chpasswd))`,
    ),
  },
  {
    name: "htpasswd",
    example: "htpasswd -bc users admin §",
    clue: "htpasswd",
    patterns: valueAfter(String.raw`\bhtpasswd -\w*b\w* \S{1,200} \S{1,80} `),
  },
  {
    name: "OpenSSL",
    example: "openssl rsa -passin pass:§",
    clue: " pass:",
    patterns: valueAfter("-pass(?:in|out)? pass:"),
  },
  {
    name: "an upper-case -P or -N",
    example: "sqlcmd -U sa -P §",
    clue: "sqlcmd|zip -P|ssh-keygen",
    patterns: valueAfter(String.raw`(?:\bsqlcmd\b${ARGUMENTS} -P |zip -P |\bssh-keygen\b${ARGUMENTS} -[NP] )`),
  },
  {
    name: "a -p that touches its value",
    example: "mysql -u root -p§ shop",
    clue: String.raw`7z\w? |rar |mysql|mariadb`,
    patterns: valueAfter(String.raw`\b(?:7z\w?(?= )|(?:un)?rar(?= )|mysql\w*|mariadb)\b${ARGUMENTS} -p`),
  },
  {
    name: "a -p or an -a that means a password",
    example: "sshpass -p § ssh deploy@host",
    clue: "sshpass|docker login|mongosh|redis-cli",
    patterns: valueAfter(
      String.raw`\b(?:(?:sshpass|docker login|mongosh)\b${ARGUMENTS} -p ?|redis-cli\b${ARGUMENTS} -a )`,
    ),
  },
  {
    name: "a flag for a password after one for a user",
    example: "twine upload -u shop -p §",
    clue: "-[uD] ",
    patterns: valueAfter(String.raw` -[uD] \S{1,80} -[pw] ${LIKELY}`),
  },
  {
    name: "PowerShell",
    example: "ConvertTo-SecureString '§' -AsPlainText",
    clue: "SecureString",
    patterns: valueAfter("-SecureString (?!-)"),
  },
  {
    name: "a secret that is stored under any name",
    example: "kubectl create secret generic db --from-literal=root=§",
    clue: "secrets set|--from-literal",
    patterns: valueAfter(String.raw`(?:\bsecrets set |--from-literal[ =])[\w.-]{1,60}=`),
  },
  {
    name: "the body of a secret that is stored",
    example: "gh secret set DEPLOY --body '§'",
    clue: "secrets? ",
    patterns: valueAfter(
      String.raw`\bsecrets? (?:set|put|create)\b${ARGUMENTS} (?:--body|-b|--value|--from-literal)[ =]`,
    ),
  },
  {
    name: "SQL*Plus",
    example: "sqlplus -S scott/§@orcl",
    clue: "sqlplus",
    patterns: [String.raw`\bsqlplus (?:-\w+ )*(?:${QUOTE})?\w{1,60}\/(?<secret>[^\s@"']{3,200})`],
  },
  {
    name: "curl",
    example: "curl -u admin:§ localhost/orders",
    clue: "curl",
    patterns: [String.raw`\bcurl\b[^\n|]{0,300}? (?:-u ?|--user[ =])(?:${QUOTE})?[^\s:]{0,100}:${BARE}`],
  },
  {
    name: "HTTPie",
    example: "http -a admin:§ localhost/orders",
    clue: " -a |--auth",
    patterns: [String.raw`\b(?:https?|xh)(?: [^\n|]{1,300}?)? (?:-a |--auth[ =])(?:${QUOTE})?[^\s:]{0,100}:${BARE}`],
  },
  {
    name: "Samba and lftp",
    example: "smbclient //files/shop -U shop%§",
    clue: "-U ",
    patterns: [String.raw`(?: -U [\w.-]{1,60}%|\blftp -u [\w.@-]{1,60},)${BARE}`],
  },
  {
    name: "SQL",
    example: "CREATE USER shop IDENTIFIED BY '§'",
    clue: "identified by|password ",
    patterns: [String.raw`(?:identified by|\bpassword) +(?=')${QUOTED}`],
  },
  {
    name: "a line of .netrc",
    example: "machine files login shop password §",
    clue: "login ",
    patterns: [String.raw`\blogin \S{1,100}\s+password (?<secret>\S{4,200})`],
  },
  {
    name: "a line of .pgpass",
    example: "db:5432:shop:app:§",
    clue: String.raw`:(?:\d{4,5}|\*):[\w*-]{1,60}:`,
    patterns: [String.raw`:(?:\d{4,5}|\*):[\w*-]{1,60}:[\w.@*-]{1,60}:${BARE}`],
  },
  {
    name: "the login in a URL",
    example: "postgres://app:§@db/shop",
    clue: String.raw`:\/\/[^\s/:]{0,100}:\S{1,200}@`,
    patterns: [String.raw`:\/\/[^\s:/@]{0,100}:(?!\d+\/)(?<secret>\S{1,200})@(?=[\w[$])`],
  },
  {
    name: "the login in Go's MySQL address",
    example: "root:§@tcp(db:3306)/shop",
    clue: "@tcp",
    patterns: [String.raw`:(?<secret>[^\s:]{3,200})@tcp\(`],
  },
  {
    name: "an Authorization header",
    example: "Authorization: Bearer §",
    clue: "bearer|authorization",
    patterns: [
      String.raw`\b(?:Bearer|authorization(?:${QUOTE})?: ?(?:${QUOTE})?\w{3,12}) ` +
        String.raw`(?![a-z]+\b(?![-.]\w))(?<secret>[\w.~+/=-]{8,2000})`,
    ],
  },
  {
    name: "a cookie",
    example: "Cookie: visit=§",
    clue: "cookie",
    patterns: [
      String.raw`\b(?:cookie(?:${QUOTE})?:|--cookie) ?(?:${QUOTE})?(?<secret>[\w.-]{1,100}=[^\n"'\\]{4,2000})`,
    ],
  },
  {
    name: "the address of a webhook",
    example: "https://hooks.slack.com/services/§",
    clue: String.raw`hooks\.(?:slack|zapier)|webhook|telegram`,
    patterns: [
      String.raw`hooks\.slack\.com\/\w+\/`,
      String.raw`discord(?:app)?\.com\/api\/webhooks\/`,
      String.raw`webhook\.office\.com\/`,
      String.raw`hooks\.zapier\.com\/`,
      String.raw`api\.telegram\.org\/bot`,
    ].map((start) => String.raw`${start}(?<secret>[^\s"'\\&]{8,500})`),
  },
  {
    name: "a signed URL",
    example: "https://example.com/report.pdf?sig=§",
    clue: "sig=|signature=|[?&]key=",
    patterns: [String.raw`[?&](?:sig|signature|key|x-amz-signature)=(?<secret>[^\s"'\\&]{8,500})`],
  },
];

const SEARCHES = PLACES.map(({ clue, patterns }) => ({
  clue: new RegExp(clue, "i"),
  patterns: patterns.map((pattern) => new RegExp(pattern, "dgim")),
}));

export function spansInPlaces(text: string): Span[] {
  return SEARCHES.filter(({ clue }) => clue.test(text))
    .flatMap(({ patterns }) => patterns)
    .flatMap((pattern) => spansOf(text, pattern));
}
