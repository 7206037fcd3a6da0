// The page's behaviour. bundle.py puts `bundle` before it: the module, and the sample. The
// module has lorank's front door, for the shop, and topics.c.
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
const env = { show_topic: showTopic, show_term: showTerm };
const lorank = (await WebAssembly.instantiate(code, { env })).instance.exports;
// The module has no heap, so new pages are ours. A UTF-16 unit takes at most three bytes.
const allocate = (size) => lorank.memory.grow(Math.ceil(size / 65536)) * 65536;
const inbox = allocate(4 * LONGEST_TEXT);

function text(address, size) {
  return new TextDecoder().decode(new Uint8Array(lorank.memory.buffer, address, size)).split("\0")[0];
}

// Calls a function of the module, passing each string as the address of its bytes and a NUL.
function call(name, ...values) {
  let next = inbox;
  const numbers = values.map((value) => {
    if (typeof value !== "string") return value;
    const address = next;
    const bytes = new Uint8Array(lorank.memory.buffer, address);
    next += new TextEncoder().encodeInto(`${value.replaceAll("\0", " ")}\0`, bytes).written;
    return address;
  });
  return lorank[name](...numbers);
}

function throwAny(reason) {
  if (reason) throw new Error(text(reason, 112));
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

const [ID_SIZE, LIST_LENGTH, UNTIL_FINISHED] = [32, 6, -1n];
const room = [2000, 200, 100, ID_SIZE, 8]; // Events, users, items, an id's size, and the rank.
const shopSize = lorank.lorank_recommender_size(...room);
const [shop, ids, scores] = [Number(shopSize), ID_SIZE * titles.size, 4 * titles.size].map(allocate);
const liked = new Set(); // In the order of the clicks.

function door(name, ...values) {
  if (call(`lorank_recommender_${name}`, shop, ...values)) throwAny(lorank.lorank_recommender_reason(shop));
}

// The score of each item that a new visitor has not clicked, best first. Clicks need no training.
function listAfter(visitor, clicks) {
  clicks.forEach((item, time) => door("add", visitor, item, time, 1));
  door("top", visitor, 0, titles.size, ids, ID_SIZE, scores);
  const found = new Float32Array(lorank.memory.buffer, scores, titles.size - clicks.length);
  return new Map(Array.from(found, (score, place) => [text(ids + place * ID_SIZE, ID_SIZE), score]));
}

function recommend() {
  byId("list").replaceChildren();
  report(byId("shop-status"), () => {
    door("open", shopSize, ...room, 0, 0n, 0, 0n);
    for (const [user, item, , day] of bundle.likes) door("add", user, item, Date.parse(day), 1);
    door("learn", UNTIL_FINISHED, 0);
    // An item's reason is the click that alone would score it highest.
    const causes = [...liked].map((click) => ({ click, list: listAfter(`only ${click}`, [click]) }));
    for (const item of [...listAfter("visitor", [...liked]).keys()].slice(0, LIST_LENGTH)) {
      const [cause] = causes.sort((a, b) => b.list.get(item) - a.list.get(item));
      const why = cause ? `because you liked ${titles.get(cause.click)}` : "popular";
      byId("list").append(element("li", "", element("b", "", titles.get(item)), element("small", "", why)));
    }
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
    throwAny(call("empty_documents"));
    documents.forEach((content, number) => throwAny(call("add_document", String(number), content)));
    throwAny(call("find_topics", Number(byId("topic-count").value)));
    return `${documents.length} documents`;
  });
}

byId("text").value = bundle.documents;
byId("text").oninput = byId("topic-count").oninput = findTopics;
recommend();
findTopics();
