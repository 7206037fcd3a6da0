// The page's behaviour. bundle.py puts `bundle` before it: learn.c, compiled, and the sample.
// Text reaches the page only as text nodes, so none of it is ever read as markup.
const LONGEST_TEXT = 1 << 20;
const titles = new Map(bundle.items);
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children); // Strings become text nodes.
  return made;
}

// ---- The module ----

const code = Uint8Array.from(atob(bundle.module), (character) => character.charCodeAt(0));
const env = { show_item: showItem, show_topic: showTopic, show_term: showTerm };
const lorank = (await WebAssembly.instantiate(code, { env })).instance.exports;
// The module has no heap, so new pages are ours. A UTF-16 unit takes at most three bytes.
const inbox = lorank.memory.grow((4 * LONGEST_TEXT) / 65536) * 65536;

function text(address, size) {
  return new TextDecoder().decode(new Uint8Array(lorank.memory.buffer, address, size));
}

// Calls a function of learn.c, passing each string as an address and a size.
function call(name, ...values) {
  let next = inbox;
  const numbers = values.flatMap((value) => {
    if (typeof value !== "string") return value;
    const { written } = new TextEncoder().encodeInto(value, new Uint8Array(lorank.memory.buffer, next));
    next += written;
    return [next - written, written];
  });
  const reason = lorank[name](...numbers);
  if (reason) throw new Error(text(reason, 112).split("\0")[0]);
}

// Runs `work`, and says how long it took or why it failed.
function report(status, work) {
  const start = performance.now();
  try {
    const subject = work();
    status.textContent = `Trained on ${subject} in ${Math.ceil(performance.now() - start)} ms.`;
  } catch (error) {
    status.textContent = `Nothing was learnt: ${error.message}.`;
  }
}

// ---- The shop ----

const liked = new Set(); // In the order of the clicks.

function showItem(id, idSize, reason, reasonSize) {
  const why = reasonSize ? `because you liked ${titles.get(text(reason, reasonSize))}` : "popular";
  byId("list").append(element("li", "", element("b", "", titles.get(text(id, idSize))), element("small", "", why)));
}

function recommend() {
  byId("list").replaceChildren();
  report(byId("shop-status"), () => {
    call("empty_shop");
    for (const [user, item, , day] of bundle.likes) call("add_like", user, item, Date.parse(day));
    call("train_shop");
    for (const item of liked) call("click", item);
    call("recommend");
    return `${bundle.likes.length} likes`;
  });
}

for (const [item, title] of titles) {
  const button = element("button", "", title);
  button.ariaPressed = false;
  button.onclick = () => {
    if (!liked.delete(item)) liked.add(item);
    button.ariaPressed = liked.has(item);
    recommend();
  };
  byId("items").append(button);
}

// ---- The text ----

function showTopic(share) {
  byId("topics").append(element("div", "topic", element("h3", "", `${Math.round(100 * share)}% of the text`)));
}

// A topic's likeliest term fills its bar, and sets the scale of the others.
function showTerm(term, size, probability) {
  const topic = byId("topics").lastChild;
  const meter = Object.assign(element("meter", ""), { value: probability });
  topic.append(element("label", "bar", element("span", "", text(term, size)), meter));
  const meters = [...topic.querySelectorAll("meter")];
  const likeliest = Math.max(...meters.map(({ value }) => value));
  for (const each of meters) each.max = likeliest;
}

function documentsOf(pasted) {
  if (pasted.length > LONGEST_TEXT) throw new Error("this page takes up to a million characters");
  const lines = pasted.split("\n").filter((line) => line.trim());
  if (lines.length !== 1) return lines;
  const sentences = new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(lines[0]);
  return Array.from(sentences, ({ segment }) => segment);
}

function findTopics() {
  byId("topics").replaceChildren();
  report(byId("text-status"), () => {
    const documents = documentsOf(byId("text").value);
    call("empty_documents");
    documents.forEach((content, number) => call("add_document", String(number), content));
    call("find_topics", Number(byId("topic-count").value));
    return `${documents.length} documents`;
  });
}

byId("text").value = bundle.documents;
byId("text").oninput = byId("topic-count").oninput = findTopics;
recommend();
findTopics();
