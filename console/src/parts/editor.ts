/** CodeMirror, with the server's completions and its errors. */
import {
  acceptCompletion,
  autocompletion,
  type CompletionContext,
  type CompletionResult,
  closeCompletion,
  completionKeymap,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { SQLDialect, StandardSQL } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { drawSelection, EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { complete, type Fault } from "../api";

const HIVEQL = SQLDialect.define({
  ...StandardSQL.spec,
  backslashEscapes: true,
  doubleQuotedStrings: true,
  identifierQuotes: "`",
  keywords: `add all alter analyze and apply as asc between by case cast changes columns create cross database databases
    delete desc describe distinct div drop else end every except exists explain external from full grant group having if
    in index indexes inner insert intersect interval into is jobs join kill lateral left like limit mask merge not on or
    order outer over overwrite partition partitioned partitions pipe pipes qualify rebuild revoke right rlike role run
    select set show stored table tables tblproperties temporary then to topics union update use using values view when
    where with`.replace(/\s+/g, " "),
  types:
    "array bigint binary boolean char date decimal double float int map smallint string struct timestamp tinyint varchar",
});

const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null, tags.typeName], color: "var(--warning)" },
  { tag: tags.comment, color: "var(--faint)" },
]);

const LOOK = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--code)", lineHeight: "1.55" },
  ".cm-content": { padding: "10px 0" },
  ".cm-cursor": { borderLeftColor: "var(--text)" },
  ".cm-placeholder": { color: "var(--faint)" },
  ".cm-gutters": { background: "none", color: "var(--faint)", border: "none", paddingLeft: "8px" },
  "& .cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": {
    background: "var(--chosen)",
  },
  ".cm-tooltip": { background: "var(--page)", border: "1px solid var(--line)", borderRadius: "6px" },
  ".cm-tooltip-autocomplete > ul > li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
  ".cm-lintRange-error": { background: "var(--bad-tint)", textDecoration: "underline wavy var(--bad)" },
});

async function completions({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> {
  if (!explicit && !/[\p{L}\d_.`]/u.test(state.sliceDoc(pos - 1, pos))) return null;
  let node = syntaxTree(state).resolveInner(pos, -1);
  if (/String|Comment|Number/.test(node.name)) return null;
  while (node.name !== "Statement" && node.parent) node = node.parent;
  const start = node.parent ? node.from : 0;
  const { typed, words } = await complete(state.sliceDoc(start, pos), state.sliceDoc(pos, Math.max(pos, node.to)));
  if (!explicit && words.includes(typed)) return null;
  return { from: pos - typed.length, options: words.map((label) => ({ label })), filter: false };
}

export interface Handlers {
  run: () => void;
  cancel: () => void;
  change: (text: string) => void;
}

export class Editor {
  private readonly view: EditorView;

  constructor(host: HTMLElement, text: string, handlers: Handlers) {
    const taking = (handle: () => void) => (): boolean => {
      handle();
      return true;
    };
    this.view = new EditorView({
      doc: text,
      // In a shadow root its styles need no style element, which the content security policy would refuse.
      parent: host.attachShadow({ mode: "open" }),
      extensions: [
        keymap.of([
          { key: "Mod-Enter", run: taking(handlers.run) },
          // Enter always begins a line, whatever is on offer.
          ...completionKeymap.filter(({ key }) => key !== "Enter"),
          { key: "Escape", run: taking(handlers.cancel) },
          { key: "Tab", run: acceptCompletion },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        EditorView.updateListener.of((update) => update.docChanged && handlers.change(update.state.doc.toString())),
        EditorView.contentAttributes.of({ "aria-label": "SQL", tabindex: "0" }),
        autocompletion({ override: [completions], icons: false, defaultKeymap: false }),
        placeholder("SELECT …"),
        [HIVEQL.language, syntaxHighlighting(COLOURS), bracketMatching()],
        [LOOK, lineNumbers(), EditorView.lineWrapping, drawSelection(), history()],
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Undo brings the old text back. */
  replace(text: string): void {
    const insert = this.view.state.toText(text);
    this.view.dispatch({
      changes: { from: 0, to: this.view.state.doc.length, insert },
      selection: { anchor: insert.length },
    });
    this.view.dispatch(setDiagnostics(this.view.state, []));
    this.focus();
  }

  focus(): void {
    this.view.focus();
  }

  /** The selection, or else all of the text, and the way to mark a fault in that. */
  take(): { sql: string; mark: (fault: Fault) => void } {
    const { doc, selection } = this.view.state;
    const { from, to } = selection.main.empty ? { from: 0, to: doc.length } : selection.main;
    const sql = doc.sliceString(from, to);
    closeCompletion(this.view);
    this.view.dispatch(setDiagnostics(this.view.state, []));
    const mark = ({ line, column, message }: Fault): void => {
      if (!line || this.view.state.doc !== doc) return;
      const lines = sql.split("\n");
      // The server counts characters, and JavaScript their halves.
      const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, (column ?? 1) - 1).join("")];
      const start = from + before.join("\n").length;
      const [faulty] = (column ? /^(`[^`]*`|[\p{L}\d_]+|\S?)/u : /^.*/).exec(doc.sliceString(start, to)) ?? [""];
      const place = { from: faulty ? start : Math.max(start - 1, 0), to: start + faulty.length };
      this.view.dispatch(setDiagnostics(this.view.state, [{ ...place, severity: "error", message }]), {
        effects: EditorView.scrollIntoView(start),
      });
    };
    return { sql, mark };
  }

  destroy(): void {
    this.view.destroy();
  }
}
