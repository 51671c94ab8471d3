---@meta
-- Definitions for the Lua language server (LuaLS). Add this folder to its `workspace.library`.

---@alias TokenId integer The tokenizer's own id, from 0.

---@class Userscript What a script returns.
---@field check? fun() Runs when the book is checked. Its comments and suggestions become findings.
---@field inmod? fun() Runs before the submission joins the story.
---@field genmod? fun() Runs before each token is sampled.
---@field outmod? fun() Runs before the outputs join the story.

---@class Chunk
---@field num integer Read-only. The prompt is 0.
---@field content string "" deletes the chunk.

---@class Story
---@field [integer] Chunk?
---@field forward_iter fun(self: Story): fun(): Chunk?
---@field reverse_iter fun(self: Story): fun(): Chunk?

---@class ContextOptions
---@field scan_story? boolean False scans only the given text for keys.
---@field include_anote? boolean False leaves out the author's note.

---@class Entry
---@field key string Separated by commas.
---@field keysecondary string
---@field content string
---@field comment string
---@field constant boolean
---@field selective boolean
---@field uid integer Read-only.
---@field num integer Read-only; from 0.
---@field folder integer? Read-only; the folder's uid.
---@field is_valid fun(self: Entry): boolean
---@field compute_context fun(self: Entry, text?: string, options?: ContextOptions): string

---@class Entries
---@field [integer] Entry?
---@field is_valid fun(self: Entries): boolean
---@field finduid fun(self: Entries, uid: integer): Entry?
---@field compute_context fun(self: Entries, text?: string, entries?: Entry|Entry[], options?: ContextOptions): string

---@class Folder: Entries
---@field uid integer Read-only.
---@field name string

---@class Folders
---@field [integer] Folder?
---@field is_valid fun(self: Folders): boolean
---@field finduid fun(self: Folders, uid: integer): Folder?

---@class WorldInfo: Entries
---@field folders Folders

---@class Settings KoboldAI's longer aliases, such as `settemp` and `frmttriminc`, work too.
---@field genamt integer Tokens in a passage. Not writable in genmod.
---@field numseqs integer Alternatives. Not writable in genmod.
---@field temp number
---@field topp number
---@field topk integer
---@field tfs number
---@field typical number
---@field topa number
---@field reppen number
---@field reppenslope number
---@field reppenrange integer
---@field tknmax integer The context's size, passage included.
---@field anotedepth integer
---@field widepth integer
---@field useprompt boolean
---@field adventure boolean
---@field chatmode boolean
---@field chatname string
---@field dynamicscan boolean
---@field nopromptgen boolean
---@field triminc boolean
---@field adsnsp boolean
---@field rmblln boolean
---@field rmspch boolean
---@field singleline boolean
---@field autosave boolean
---@field output_streaming boolean
---@field show_probs boolean
---@field rngpersist boolean

---@class Kobold
---@field API_VERSION number
---@field submission string Writable in inmod.
---@field memory string
---@field authorsnote string
---@field authorsnotetemplate string
---@field logits number[][] In genmod. Token t of row s is at [s][t + 1].
---@field logits_rows integer
---@field logits_cols integer
---@field generated TokenId[][] Writable in genmod, readable in outmod.
---@field generated_rows integer
---@field generated_cols integer
---@field outputs string[] In outmod.
---@field num_outputs integer
---@field feedback string? After a restart, the output that the last turn kept.
---@field modelbackend "transformers"|"api"|"readonly"
---@field modeltype string
---@field model string
---@field custmodpth string
---@field is_custommodel boolean
---@field spfilename string? Always nil.
---@field is_config_file_open boolean
---@field story Story
---@field worldinfo WorldInfo
---@field settings Settings
---@field encode fun(text: string): TokenId[]
---@field decode fun(ids: TokenId|TokenId[]): string
---@field get_config_file fun(clear?: boolean): file*
---@field halt_generation fun()
---@field restart_generation fun(output?: integer) Only in outmod.
kobold = {}

---@class LoadedScript
---@field filename string
---@field modulename string
---@field description string
---@field inmod fun()
---@field genmod fun()
---@field outmod fun()
---@field get_config_file fun(self: LoadedScript, clear?: boolean): file*
---@field is_config_file_open boolean

---@class KoboldCore Only in a core script.
---@field userscripts LoadedScript[]
koboldcore = {}

---@class Taleloom With no row, every row is meant.
---@field bias fun(tokens: TokenId|TokenId[], amount: number, row?: integer) In genmod.
---@field ban fun(tokens: TokenId|TokenId[], row?: integer) In genmod.
---@field allow_only fun(tokens: TokenId|TokenId[], row?: integer) In genmod.
---@field top_k fun(count: integer, row?: integer) In genmod: bans all but the likeliest.
---@field best fun(count: integer, row?: integer): TokenId[], number[] In genmod; of row 1 by default.
---@field stop fun(row?: integer) In genmod: ends an alternative after this token.
---@field tokens_containing fun(text: string): TokenId[]
---@field ban_phrase fun(text: string) In inmod, for this turn.
---@field bias_phrase fun(text: string, amount: number) In inmod, for this turn.
---@field stop_at fun(text: string) In inmod, for this turn.
---@field outline fun(): table[] Each with id, kind, level, title, words, synopsis, status and point_of_view.
---@field text fun(id: string): string An entry's own words.
---@field suggest fun(id: string, first: integer, last: integer, text: string) Bytes count as in string.find.
---@field comment fun(id: string, first: integer, last: integer, text: string)
---@field state table Kept with the story.
taleloom = {}
