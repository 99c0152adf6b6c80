variable "ami" {
  type = string
}

resource "aws_instance" "web" {
  ami           = var.ami
  instance_type = "t3.micro"
}

output "ec2-id" {
  value = aws_instance.web.id
}
