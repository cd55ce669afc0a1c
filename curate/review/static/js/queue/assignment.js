// A reviewer's tasks: findings, pairs or chains. The next ones are loaded ahead, so that a decision shows the next
// image without waiting.

import { post } from "../core/api.js";
import { keep, recall, reviewer } from "../core/session.js";
import { newScene } from "../input/pointer.js";
import { inState, outbox } from "../saving/outbox.js";

const AHEAD = { findings: 5, pairs: 3, chains: 2 };
const RENEW_SECONDS = 60;
const POLL_SECONDS = 4;

const numbersOf = (findings) => findings.map((finding) => finding.number);

/** The findings whose decisions are on their way to the store. */
const beingSaved = () => inState("waiting").flatMap(({ shown = [] }) => numbersOf(shown));

// Each request replaces what the server thinks that we hold, so they must arrive in order.
let requests = Promise.resolve();

export class Assignment {
  /** The task on show. Null while one is loading, when nothing can be decided. */
  current = null;
  others = [];
  #tasks = [];
  #stillOpen = new Set();
  #queued = false;
  #turn = 0;

  /**
   * `view.prepare(task)` loads a task's images; `view.show(task)` shows it, or that there is none;
   * `view.leave(isNextReady)` says that the task on show takes no more input, and whether the next is shown before
   * any can come; `view.update()` follows each answer;
   * and `view.failed(error)` says that nothing can be assigned. The finding `first` leads, if it is free.
   */
  constructor(scope, first, view, signal) {
    Object.assign(this, { scope, view, signal, who: reviewer.name, first: Number(first) || null });
    this.skipped = recall(`skipped ${scope.queue}`, []).filter((numbers) => !numbers.includes(this.first));
    let seconds = 0;
    // An audit may be running, so an empty queue asks often.
    const timer = setInterval(() => {
      seconds += POLL_SECONDS;
      if (!document.hidden && (!this.#tasks.length || seconds % RENEW_SECONDS === 0)) this.#refill();
    }, POLL_SECONDS * 1000);
    // A decision moves on at once, whether it was made here, by a redo, or in the list of what was not saved.
    const isDecided = () => this.current?.findings.some(({ number }) => beingSaved().includes(number));
    outbox.addEventListener("change", () => isDecided() && this.#advance(), { signal });
    outbox.addEventListener("answer", () => this.#refill(), { signal });
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      const release = () => post("assign", { queue: scope.queue, who: this.who, holding: beingSaved() });
      requests = requests.then(release).catch(() => {});
    });
    this.#refill();
    this.ready = requests.then(() => this.#tasks[0]?.ready);
  }

  /** The skipped tasks that can be returned to: those that are still open, and pass the filter. */
  get returnable() {
    return this.skipped.filter((numbers) => numbers.some((number) => this.#stillOpen.has(number)));
  }

  #advance() {
    this.#tasks.shift();
    this.#leave(this.#tasks[0]?.isReady);
    if (this.#tasks.length) this.#present();
    // A decision asks for more once it is saved. While the store is slow, the tasks must not run out meanwhile.
    if (!beingSaved().length || this.#tasks.length < AHEAD[this.scope.queue] - 1) this.#refill();
  }

  skip() {
    this.setAside(this.current.findings);
    this.#advance();
  }

  /** Leave findings out of this round. They stay open. */
  setAside(findings) {
    for (const number of numbersOf(findings)) this.#stillOpen.add(number);
    if (findings.length) this.#setSkipped([...this.skipped, numbersOf(findings)]);
  }

  back() {
    const last = this.returnable.at(-1);
    this.#restart(
      [last],
      last.find((number) => this.#stillOpen.has(number)),
    );
  }

  unskipAll() {
    this.#restart(this.returnable, null);
  }

  #setSkipped(skipped) {
    keep(`skipped ${this.scope.queue}`, (this.skipped = skipped));
  }

  #restart(unskipped, first) {
    this.#setSkipped(this.skipped.filter((numbers) => !unskipped.includes(numbers)));
    this.first = first;
    this.#tasks = [];
    this.#leave();
    this.#refill();
  }

  #leave(isNextReady = false) {
    this.current = null;
    this.#turn++;
    newScene();
    this.view.leave(isNextReady);
  }

  async #present() {
    const [task, turn] = [this.#tasks[0] ?? null, ++this.#turn];
    await task?.ready;
    if (turn !== this.#turn || this.signal.aborted) return;
    this.current = task;
    if (task) newScene();
    this.view.show(task);
  }

  #refill() {
    if (this.#queued) return;
    this.#queued = true;
    const fail = (error) => !this.signal.aborted && !this.#tasks.length && this.view.failed(error);
    requests = requests.then(() => this.#ask()).catch(fail);
  }

  async #ask() {
    this.#queued = false;
    if (this.signal.aborted) return;
    const [tasks, saving, skipped] = [this.#tasks, beingSaved(), this.skipped.flat()];
    const answer = await post("assign", {
      ...this.scope,
      who: this.who,
      first: this.first,
      count: Math.max(0, AHEAD[this.scope.queue] - tasks.length),
      holding: [...tasks.flatMap(({ findings }) => numbersOf(findings)), ...saving],
      skipped,
    });
    if (tasks !== this.#tasks || this.signal.aborted) return;
    Object.assign(this, { first: null, others: answer.others });
    for (const number of skipped) this.#stillOpen.delete(number);
    for (const number of answer.skipped) this.#stillOpen.add(number);
    // The task on show stays even if it is lost: swapping it would turn a key meant for it on another.
    const kept = tasks.filter(
      ({ findings }, at) => !at || !findings.some(({ number }) => answer.lost.includes(number)),
    );
    if (kept.length < tasks.length) this.#refill();
    for (const task of answer.tasks) task.ready = this.view.prepare(task).then(() => (task.isReady = true));
    tasks.splice(0, tasks.length, ...kept, ...answer.tasks);
    // An item's next finding is assigned only once the last is saved, so until then no task means nothing.
    if (!this.current && (tasks.length || !saving.length)) this.#present();
    this.view.update();
  }
}
