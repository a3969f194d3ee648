source("calls.r")
c(
  crossed("%s(text = %s)", "read.table", c(
    r"('1 2\n3 4')", r"('u v\nr a NA\ns b 2\nt c 3')", r"('u v\nr a Inf\ns b 2\nt c 3')",
    r"('u v\nr 1 2\ns 3 4')", r"('# c\n\n1 a # d\n2 "b # c"')", r"("it's 'a b'\nx 'y'")",
    r"('"a"b c\n"d" e f')", r"('"a\\"b" "c\\\\d" "g""h"')", r"('T TRUE true NA\nF NA false NA')", r"('007 +5 1.0 1e3 .5 0x1A 3000000000 -inf NaN 1. 1E-2')",
    r"('1d2 1e 1L - . 1e+ +-1 1.2.3 1_0 e5 N/A null')", r"('"1" "NA" "a"\n"2" 3 "NA"')", r"('1 2 3\n4', fill = TRUE)", r"('a b\nc', fill = TRUE)",
    r"('1 2\n\n3 4', blank.lines.skip = FALSE)", r"('x\ny\n1 2\n3 4\n5 6', skip = 2, nrows = 2)", r"('1 -99\n-99.0 ?', na.strings = c('-99', '?'))",
    r"('1,5 2\n3 4,25', dec = ',')", r"('x y\n1,5 2,5\n3,5 4,5', header = TRUE)", r"('1 a,b\n2 c,d')", r"('a\t\tb\n1\t\t2', header = TRUE)", r"('1 2\t3\n4 5\t6')",
    r"('\ta\tb\nr\t1\t2\ns\t3\t4')", r"('1|a b\n2|', sep = '|')", r"('1 2\n3 4', col.names = c('a b', 'c'))", r"('1 2', col.names = c('a', 'b', 'c'), fill = TRUE)",
    r"('01 2 3 T', colClasses = c('character', 'NULL', 'numeric', 'logical'))",
    r"('1 %c\n2', comment.char = '%')", r"('"a b"', quote = '')", r"('1 2\n1 2\n1 2\n1 2\n1 2\n3 4 5', flush = TRUE)", r"('a b\n1 2', head = TRUE)",
    r"('id x\nr 1\ns 2', header = TRUE, row.names = 'id')", r"('"a\nb" 1\nc 2')", r"('x\n1,5\n2,5', header = TRUE)", r"('é ß\nü 2', header = TRUE)")),
  crossed("%s(text = %s)", "read.csv", c(
    r"('a,b\n1,\n,x')", r"('a,b\n"x ""q"", y",2')", r"('a,b\nx"a"b,"d"e')", r"(',a,a,1st\nr,1,2,3')", r"('a,b\n1\n2,3')", r"('a,b,\n1,2,\n3,4,')",
    r"('a,b\nr,1,2\ns,3,4')", r"('a,b\n1,x;y\n2,z;w')", r"('a,b\n"1,234",2\n"5,678",3')", r"('a,b\n1.5,2\n"1,5",3')", r"('a,b\n x , 1 ', strip.white = FALSE)",
    r"('a,b\n1,2\n,\n3,4', blank.lines.skip = FALSE)", r"('a;b\n1;2', sep = ',')", r"('a,b\n"",""\nu,v')", r"('a b,c\n1,2', check.names = FALSE)",
    r"('a,b\n01,2', colClasses = c(a = 'character'))", r"('a\nu\nv w')", r"('a,b\nu,v\nw,x', header = FALSE)", r"('a,b\n#1,2')")),
  calls(read.csv2(text = "a;b\n1,5;x\n2;y"), read.csv2(text = "a;b\n1.5;2"), read.delim(text = "a\tb c\n1.5\tu v"),
    rownames(read.table(text = "u v\nr 1 2\ns 3 4")), dim(read.table(text = "a b", header = TRUE)),
    levels(field(read.csv(text = "g\nb\nNA\nA\na", stringsAsFactors = TRUE), "g")), levels(field(read.table(text = "b\na", as.is = FALSE), "V1")))
)
